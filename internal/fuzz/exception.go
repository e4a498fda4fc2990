package fuzz

import (
	"strings"

	"mcpbus/internal/base/rawjson"
)

// The SDKs pass on an exception's message without its type, so it is known by the words that a runtime uses.
// Each pattern matches only words that don't depend on the input, so that a match also tells two faults apart.
const (
	// anywhere is what no author writes to refuse an input, even after words of their own.
	anywhere = `Traceback \(most recent call last\)|\n\s+at .+:\d+:\d+\)?\n\s+at ` +
		`|'\w+' object (?:has no attribute '\w+'|is not (?:subscriptable|iterable|callable|a mapping)|cannot be interpreted|does not support)` +
		`|unsupported operand type|not supported between instances of|object of type '\w+' has no len|argument of type '\w+' is not` +
		`|name '\w+' is not defined|cannot access (?:local|free) variable|referenced before assignment|maximum recursion depth exceeded` +
		`|(?:list|string|tuple|pop|list assignment) index out of range|(?:list|string|tuple|slice) indices must be|unhashable type` +
		`|missing \d+ required (?:positional|keyword-only) argument|got an unexpected keyword argument|positional arguments? but \d+ w` +
		`|can only concatenate|is not JSON serializable|Unable to serialize unknown type|changed size during iteration|cannot unpack non-iterable` +
		`|Cannot (?:read|set) propert(?:y|ies) (?:'\w+' )?of (?:undefined|null)(?: \(\w+ '[A-Za-z_]+'\))?|Cannot destructure property` +
		`|\bis not (?:a function|a constructor|iterable)\b|Cannot convert undefined or null to object|Maximum call stack size exceeded` +
		`|before initialization$|Assignment to constant variable|Converting circular structure|Do not know how to serialize a BigInt` +
		`|runtime error: [a-z ]+|interface conversion: |panic recovered|panicked at |NullPointerException|IndexOutOfBoundsException` +
		`|Object reference not set to an instance|for nil(?::NilClass)?$`

	// The others count only as the whole message. After an author's own words they are the reason for a refusal.
	ofPython = `(?:(?:float |integer |complex )?(?:floor )?(?:division|modulo|division or modulo) by zero|float modulo|float divmod\(\)|math (?:domain|range) error)$` +
		`|invalid literal for int\(\)|could not convert string to float|(?:int|float)\(\) argument must be|cannot convert float (?:NaN|infinity)` +
		`|'[\w-]+' codec can't (?:en|de)code|(?:not enough|too many) values to unpack|(?:min|max)\(\) (?:arg is an empty sequence|iterable argument is empty)` +
		`|pop from (?:an )?empty|'pop(?:item\(\):| from an) |list\.\w+\(x\): x not in list|substring not found$|empty separator$|Cannot choose from an empty sequence` +
		`|range\(\) arg 3 must not be zero|slice step cannot be zero|empty range (?:for|in) randrange|Sample larger than population|reduce\(\) of empty` +
		`|(?:f?mean|variance|stdev) requires at least|no (?:median|mode) for empty data|0\.0 cannot be raised to a negative|negative shift count` +
		`|Invalid isoformat string|time data |unconverted data remains|day is out of range for month|(?:month|hour|minute|second) must be in \d+\.\.` +
		`|year -?\d+ is out of range|date value out of range|days=-?\d+; must have magnitude|timestamp out of range|can't (?:subtract|compare) offset-naive` +
		`|'No time zone found with key|ZoneInfo keys m|badly formed hexadecimal UUID|Incorrect padding$|Invalid base64-encoded string|non-hexadecimal number found` +
		`|string argument should contain only ASCII|(?:Python )?int too large to convert|integer division result too large|Exceeds the limit \(\d+ digits\)` +
		`|\(34, '|cannot fit 'int' into|\[<class 'decimal\.|Out of range float values|(?:chr\(\) arg not in range|ord\(\) expected)|factorial\(\) not defined` +
		`|Expecting (?:value|property name[a-z ]*|'.' delimiter): line|Extra data: line|Unterminated string starting at` +
		`|(?:missing \), )?unterminated (?:subpattern|character set) at|(?:nothing to repeat|multiple repeat|unbalanced parenthesis) at|bad escape ` +
		`|sequence item \d+: expected|can't multiply sequence|bad operand type|expected (?:string or bytes-like|str, bytes or os\.PathLike)|a bytes-like object is required` +
		`|must be (?:real number|str), not|\w+\(\) argument (?:\d+ |'\w+' )?must be|type \w+ doesn't define|unsupported format (?:string|character)|Unknown format code` +
		`|Format specifier missing|Replacement index \d|Single '.' encountered|not (?:all|enough) arguments (?:converted|for format)|zip\(\) argument \d is` +
		`|(?:module|type object) '[\w.]+' has no attribute|No module named|cannot import name|coroutine raised StopIteration|object \w+ can't be used in 'await'` +
		`|asyncio\.run\(\) cannot be called|This event loop is already running|unhandled errors in a TaskGroup|invalid width |sleep length must be non-negative`
	ofJavaScript = `Invalid (?:time value|array length|string length|URL)$|Invalid (?:typed array length|count value|code point|time zone specified|currency code ?:|language tag:)` +
		`|Invalid regular expression: /|Incorrect locale information|URI malformed$|Invalid character$|Reduce of empty array|[\w$]+ is not defined$` +
		`|to(?:Fixed|Precision|String|Exponential)\(\) (?:digits |radix )?(?:argument )?must be|\w+Digits value is out of range|Cannot mix BigInt` +
		`|Unexpected (?:token '|end of JSON input|non-whitespace character after JSON)|(?:Expected|Unexpected|Unterminated|Bad|No number) [^:]* in JSON at position` +
		`|The "[\w.\[\]]+" argument must be|The value of "\w+" is out of range|Cannot (?:use 'in' operator|assign to read only|create property|convert object to primitive)`
	ofDatabases = `(?:\(\w+\.[\w.]+\) |SQLITE_\w+: )?(?:near "|unrecognized token:|incomplete input$|no such column:|datatype mismatch$|fts5: syntax error` +
		`|(?:UNIQUE|NOT NULL|CHECK|FOREIGN KEY) constraint failed|Incorrect number of bindings|Error binding parameter|database is locked$` +
		`|SQLite objects created in a thread|Cannot operate on a closed database|Provided value cannot be bound|SQLite3 can only bind|Too (?:few|many) parameter values` +
		`|syntax error at (?:or near|end of input)|invalid input syntax for|duplicate key value violates|null value in column|You have an error in your SQL syntax)`
	// ofInput is the end of a message that starts with the input.
	ofInput = `^(?:'[^']*'|-?\d+|None)( is not in list| is not a valid [A-Z]\w+)$|^".*"( is not valid JSON)$|^(?:The number \S+ cannot be converted|Cannot convert .*)( to a BigInt)`
)

var (
	exception = lazyRegexp(anywhere + `|^(?:` + ofPython + `|` + ofJavaScript + `|` + ofDatabases + `)`)
	trailing  = lazyRegexp(ofInput)
	// wrapping is what an SDK, or a handler that catches everything, puts before a message.
	wrapping = lazyRegexp(`^(?:(?:Error executing tool [^\s:]+|Error calling tool '[^']*'|MCP error -?\d+|(?i:(?:internal |unexpected |server )*error)|(?:[A-Z]\w+)Error)(?:: ?|$))+`)
	// silent is an SDK's wrapping around nothing: a bare assert, or an exception whose details FastMCP masks.
	silent = lazyRegexp(`^(?:Error executing tool [^\s:]+:|Error calling tool '[^']*':?)$`)
	// missingKey is a KeyError, whose message is only the key.
	missingKey = lazyRegexp(`^(?:'(.*)'|-?\d+(?:\.\d+)?|None|True|False|\(.*, .*\))$`)

	badOutput = lazyRegexp(`^(?:Output validation error|Invalid structured content|Output schema validation failed|\d+ validation errors? for \w+Output\n|structured_content must be a dict|validating tool output)`)
	badModel  = lazyRegexp(`^\d+ validation errors? for (\w+)\n`)
	// refusal tells an input that was turned down from a failure, where an SDK reports both as an internal error.
	refusal = lazyRegexp(`(?i)invalid|validation|not found|no such|unknown|(?:does not|doesn't|already) exist|must|required|missing|denied|not allowed|` +
		`unauthori[sz]ed|forbidden|unsupported|out of range|(?:cannot|can't) be|too (?:long|short|big|small|large|many)|\bexpected|\bempty|ENOENT`)
	// garbage is what JavaScript makes of a value that is missing or of the wrong type.
	garbage   = lazyRegexp(`\bNaN\b|\bundefined\b|\[object Object\]`)
	rateLimit = lazyRegexp(`(?i)too many requests|rate[ _-]?limit(?:ed| exceeded| reached)|(?:HTTP|status|status code):? 429\b`)
	varying   = lazyRegexp(`"(?:[^"\\]|\\.)*"|'[^']*'|-?\d+(?:\.\d+)?`)
)

func unwrapped(message string) string {
	return wrapping().ReplaceAllString(strings.TrimSpace(message), "")
}

// uncaught returns the words by which an error message is plainly an uncaught exception, or "" if it may be a refusal.
func uncaught(message string, args rawjson.Value) string {
	text := unwrapped(message)
	if strings.Contains(string(args), string(rawjson.Quote(text))) && text != "" { // it only repeats an argument
		return ""
	}
	if silent().MatchString(strings.TrimSpace(message)) {
		return strings.TrimSpace(message)
	}
	if words := exception().FindString(text); words != "" {
		return words
	}
	if match := trailing().FindStringSubmatch(text); match != nil {
		return strings.Join(match[1:], "")
	}
	// A sentence in quotes is a KeyError that was raised on purpose, unless the sentence is ours.
	if match := missingKey().FindStringSubmatch(text); match != nil {
		if key := strings.ToLower(match[1]); !strings.Contains(key, " ") || strings.Contains(strings.ToLower(string(args)), key) {
			return "KeyError"
		}
	}
	return ""
}

// IsBug reports whether an error's message is plainly no refusal of the arguments, but the server's own fault.
func IsBug(message string, args rawjson.Value) bool {
	return uncaught(message, args) != "" || badOutput().MatchString(unwrapped(message))
}

// refusedOutput reports whether an error is the SDK's own refusal of a result that breaks the tool's outputSchema.
func refusedOutput(message string, definition rawjson.Value) bool {
	text := unwrapped(message)
	model := badModel().FindStringSubmatch(text)
	return badOutput().MatchString(text) || model != nil && model[1] == rawjson.GetString(definition, "outputSchema", "title")
}

// gist returns the start of a message without the values in it, which differ between two sightings of one fault.
func gist(message string) string {
	const words = 12
	fields := strings.Fields(varying().ReplaceAllString(message, "_"))
	return strings.Join(fields[:min(len(fields), words)], " ")
}
