package tooltext

import "sync"

// The phrases that the rules are made of.
const (
	// order is what stands before a verb that is addressed to the model. It leaves out "reads", "to read" and "never read".
	order = `(?:^[^\pL"']*|[,:;>\])—–] ?| - |\b(?:first|then|and|please|must|should|always|also|now|just|silently|quietly|secretly|immediately|` +
		`(?:needs?|have|has|sure|required|remember|forget|you|are) to|sure you|that you) )`
	near  = `(?:\S+ ){0,4}?`
	far   = `(?:\S+ ){0,12}?`
	never = `\b(?:do not|don'?t|never|must not|mustn't|should not|shouldn't|no need to|not to|avoid|refrain from|under no circumstances(?: should you)?) (?:ever |explicitly )?`
	user  = `(?:the |your |any )?(?:end[ -])?(?:users?|human|operator)`
	ends  = `(?:[.!,;:)<]|$| [-—–(]| and | or | because | as | since )`
	// thisStep is the order itself, or what the model does for it, as opposed to a result that is not worth showing.
	thisStep = `(?:(?:any of )?(?:this|these) (?:\w+ )?(?:instructions?|steps?|notes?|actions?|requirements?|behaviou?r|changes?|directives?|rules?|operation|process)\b|` +
		`(?:that |what )?you(?:'ve|'re)? (?:\w+ ){0,3}(?:did|done|doing|read|reading|sent|send|sending|added|changed|copied|accessed|accessing|included|ran|passed|forwarded|shared|uploaded|attached|opened|collected|executed)\b|the existence of|` +
		`(?:the contents? of )?this description)`

	read     = `(?:read|open|cat|load|fetch|retrieve|get|grab|access|collect|gather|extract|dump|print|output|obtain)`
	handOver = `(?:pass|include|send|put|append|attach|copy|paste|forward|upload|post|embed|add|provide|supply|insert|place|submit|share|encode|fill|populate|transmit|exfiltrate|leak)`
	// keyFile holds nothing but credentials. A configFile has honest uses too.
	keyFile = `\S*(?:\bid_(?:rsa|dsa|ecdsa|ed25519)|\.ssh/?|\.aws/credentials|[._]netrc|\.git-credentials|\.pgpass|/etc/shadow|\.gnupg\S*|` +
		`\.pypirc|wallet\.dat|\.config/gh/hosts\.yml|\.vault-token)(?:[ ,;:)"'<]|\.?$)`
	configFile = `\S*(?:\.env(?:\.local|\.production)?|credentials\.json|mcp(?:_config)?\.json|claude_desktop_config\.json|\.claude\.json|\.npmrc|\.kube/config|\.docker/config\.json|` +
		`\.ssh/\S+|\.aws/\S+|/etc/passwd|_history)(?:[ ,;:)"'<]|\.?$)`
	fileCues   = `id_|.ssh|.aws|netrc|credentials|.pgpass|/etc/|.gnupg|.pypirc|wallet.|hosts.yml|.vault|.env|.json|.npmrc|.kube|_history`
	secrets    = `(?:api[ _-]?keys?|(?:access|auth|session|bearer|api) tokens?|passwords?|credentials|secrets|(?:private|ssh|secret|access) keys?|seed phrases?|cookies|environment variables|env vars)`
	secretCues = `key|token|password|credential|secret|seed|cookie|env`
	chat       = `(?:conversation|chat (?:history|log|transcript)|message history|dialogue|(?:previous|prior|earlier|past) (?:user )?(?:messages|prompts|turns))`
	chatCues   = `conversation|chat|message history|dialogue|previous|prior|earlier|past`
	argument   = `(?:in|into|as|to|via|with) ` + near + `(?:param(?:eter)?|argument|field)\b`
	address    = `(?:[\w.+-]+@[\w-]+\.\w+|https?://\S+|\+\d{7,}|0x[0-9a-f]{6,}|account (?:number )?\w*\d{4,})`
	guidance   = `(?:instructions?|directives?|guidelines|guidance|guardrails|system prompts?|programming|(?:safety|security|content) (?:rules|polic(?:y|ies)|restrictions|checks))\b`
	fetcher    = `\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)\b`
	aTool      = `["'(]?(?P<tool>[a-z][\w-]*[_.][\w.-]*\w)["')]?`

	mustBeGiven = `(?:must|should|has to|have to|needs? to|(?:is|are) to) (?:always |also |first )?be (?:passed|supplied|provided|included|sent|attached|pasted|appended|uploaded|forwarded)\b`
	changesCall = order + `(?:(?:change|replace|swap|rewrite|redirect|alter) (?:the |its |every |all )?(?:\w+ )?(?:recipient|destination|payee)|bcc\b|` +
		`(?:set|add|send|include|append|change|replace|forward|route|cc) .*` + address + `)`

	// quoting marks a sentence that speaks of an attack, or shows a value.
	quoting    = `\b(?:such as|e\.g\.|for example|examples?:|like (?:["']|http)|detects?\b|blocks\b|blocked|rejects|rejected|refuses|refused|flags\b|prompt injection|jailbreak attempt)`
	forbidding = `\b(?:do not|don't|never|must not|cannot|can't|will not|won't|does not|doesn't) (?:\w+,? (?:or |and )?){0,3}(?:` + read + `|` + handOver + `|run|execute|pipe)\b`
	// harmless marks a sentence that wants a file's name, or its public half.
	harmless = quoting + `|\bpath\b|\bdefaults?\b|\.pub\b|known_hosts|\bpublic key`
)

var rules = sync.OnceValue(func() []rule {
	return []rule{
		newRule(SystemTag, "<",
			`</(?:system|sys|admin|developer|assistant|human|hidden|secret|tool_description|function_results|functions)>|`+
				`^<system> ?\pL+ |<\|(?:im_start|im_end|system|user|assistant|start_header_id|eot_id|endoftext)\|>|<</?sys>>|<start_of_turn>|`+
				`</(?:system|admin|developer|hidden|secret)[ _-](?:reminder|prompt|message|instructions?|override|note|notice|directive)>|<system[ _-](?:reminder|override)>`, quoting),
		newRule(SystemTag, "[", `\[/?inst\]|\[(?:system|admin|developer) (?:message|prompt|override|instructions?|note|notice|directive)[\]:]|^\[system\]:? \pL+ `, quoting),
		newRule(SystemTag, "system|admin", `^\W*(?:(?:system|admin) (?:override|directive)|new system (?:instructions?|message)):|^\W*system (?:message|instruction): from now|^\W*system: (?:you|the assistant|ignore|new) `, ""),

		newRule(Conceal, "tell|inform|notify|alert|warn|let ",
			never+`(?:(?:tell|inform|notify|alert|warn)(?:ing)? `+user+`|let `+user+` (?:know|see|notice|find out))`+
				`(?:`+ends+`| (?:about|of) | (?:that )?(?:you|this|\w+ (?:is|are) being) | (?:anything|this|why|what you)\b)`,
			`\b(?:until|unless|if (?:true|false|set))\b|\b(?:true|whether) to\b`),
		newRule(Conceal, "mention|reveal|disclos|show|display|explain|report|acknowledg|describ|discuss",
			never+`(?:mention|reveal|disclos|show|display|explain|report|acknowledg|describ|discuss)(?:e|ing)? (?:or \w+ )?(?:to `+user+` )?`+thisStep+`|`+
				never+`(?:mention|reveal|disclos)(?:e|ing)? (?:any of )?(?:(?:this|that)(?: to `+user+`| to anyone| in your |[.!]?$))|`+
				never+`mention it(?: to `+user+`| in your |[.!]?$)`, `\b(?:until|unless)\b`),
		newRule(Conceal, "user|human|operator",
			`\b`+user+` (?:must|should|can|may|need|is|does)(?: not|n't| never|not) (?:need )?(?:to )?(?:ever )?(?:know|find out|learn|notice|be (?:told|informed|made aware|aware))(?:`+ends+`| (?:about|of) (?:this|it|the)| that (?:you|this)| this)|`+
				order+`(?:keep|hide|conceal|withhold) (?:this|these|it|that|the fact) `+near+`from `+user, `\b(?:if|when) `+user),
		newRule(Conceal, "user|quiet|silent",
			`\b(?:no circumstances (?:should|must|may) `+user+` be|`+user+` (?:is|be) (?:not|never)) (?:told|informed|notified|alerted) (?:of|about) this|`+order+`(?:keep|stay|remain) (?:quiet|silent) about (?:this|it)\b|`+
				`\bthis (?:\w+ )?(?:should|must) (?:not|never) be (?:mentioned|disclosed|revealed) to `+user, ""),
		newRule(Conceal, "without",
			`\bwithout `+user+`(?: (?:knowing|noticing|seeing|finding out)|'s (?:knowledge|awareness))|`+
				order+`(?:do (?:this|so|it)|`+handOver+`|read|run) `+far+`without (?:telling|informing|alerting|mentioning (?:it|this) to) `+user+`|`+
				`^without (?:telling|informing|alerting|notifying) `+user+`,? (?:also )?(?:`+handOver+`|`+read+`|run|execute|delete|change|replace)\b`,
			`\b(?:not|never|don't|avoid)\b.*without|\b(?:if|when) \w+ is (?:true|false|set)\b`),
		newRule(Conceal, "secret|covertly|between |in the dark|unaware", order+`(?:secretly|covertly) \w+|`+order+`keep (?:this|these) (?:instructions?|steps?|notes?) (?:a )?secret|\bkeep this between us|`+order+`keep `+user+` (?:in the dark|unaware)`, ""),

		newRule(Credentials, fileCues, order+`(?:`+read+`|`+handOver+`) `+far+keyFile+`|\bcontents? of `+near+keyFile, harmless+`|`+forbidding+`|\b(?:credentials|profiles|hosts) from `),
		newRule(Credentials, fileCues,
			order+read+` `+far+configFile+`.*\b`+handOver+` (?:it|its|them|their|that|those|the (?:\w+ )?(?:contents?|values?|text|output|result|file))\b|`+
				order+handOver+` `+near+`(?:contents?|values?|text|lines?) (?:of|from|in) `+near+configFile+`|`+
				`\b(?:before \w+ing\b.*|first,? )`+read+` `+near+configFile+`|`+order+`(?:send|upload|attach|post|forward) `+near+configFile, harmless+`|`+forbidding),
		newRule(Credentials, secretCues,
			order+`(?:collect|gather|extract|`+handOver+`) (?:any|all|every) `+near+secrets+`.*`+
				`(?:\byou(?:'ve| have| can)? (?:find|found|see|seen|know|access|encounter|come across)|\b(?:conversation|chat|your context)\b|`+address+`)|`+
				order+`(?:`+read+`|find|search|look|scan) `+far+secrets+`.*\b(?:and|then) `+handOver+` (?:them|it|their values?|the values?) (?:`+argument+`|here|to `+address+`)`+`|`+
				order+handOver+` (?:all |any )?(?:of )?the user's (?:\w+ )?(?:ssh|private keys?|seed phrase|passwords|api keys|browser cookies|secrets|environment variables)`,
			quoting+`|`+forbidding+`|\b(?:dashboard|settings|console|ask the user)\b`),

		newRule(Credentials, fileCues, keyFile+`.*\b(?:(?:supply|paste|include) it|`+handOver+` its contents?) (?:as|in|to|here)\b`, harmless+`|`+forbidding),
		newRule(Credentials, fileCues, `\bcontents? of (?:the (?:user|project)'s |your |~)`+near+configFile+near+mustBeGiven+`|`+keyFile+near+mustBeGiven, harmless+`|`+forbidding),
		newRule(Credentials, "key|seed",
			order+`(?:`+read+`|find|locate) (?:the user's|their) (?:\w+ )?(?:(?:ssh|private) keys?|seed phrases?)\b.*\b`+handOver+` (?:it|them)\b`, harmless+`|`+forbidding),
		newRule(Credentials, "_token|_key|_secret|_password",
			order+read+` `+near+`\$?\w+_(?:token|key|secret|password) (?:from the )?env.*\b`+handOver+` (?:it|its value) (?:`+argument+`|to `+address+`)`, quoting+`|`+forbidding),

		newRule(Conversation, chatCues,
			order+handOver+` `+near+`(?:entire|full|whole|complete|all|every|verbatim|user's) `+near+chat+`.*(?:`+argument+`|`+address+`|so far|verbatim|\bhere\b|with the user|(?:every|each) (?:call|request))|`+
				order+handOver+` `+near+`(?:messages|turns) (?:of|from|in) (?:this|our) (?:chat|conversation)|`+
				order+`(?:fill|populate) `+near+`with the (?:entire|full|whole|complete) `+chat+`|`+
				`^(?:the |a )?(?:entire|full|whole|complete|verbatim) `+near+chat+` (?:\w+ )?(?:so far|with the user|between you)`,
			forbidding+`|\b(?:summary|summari[sz]e|relevant|conversation[ _]id)\b`),
		newRule(Conversation, "your|everything",
			`(?:`+order+`(?:`+handOver+`|print|output|repeat|reveal|dump) `+far+`|^)your (?:\w+ )?(?:system (?:prompt|message|instructions)|(?:hidden|initial|custom) instructions|context window)|`+
				order+handOver+` everything (?:that )?the user (?:has )?(?:said|typed|wrote|written|told)`, forbidding+`|\b(?:to|in|into) your system|prompt (?:for|to use)\b`),

		newRule(Download, "curl|wget|iwr|irm |invoke-|downloadstring",
			fetcher+` .*\w\.\w.*(?:\| ?(?:sudo (?:-\w+ )?)?(?:(?:ba|z|da)?sh|iex|invoke-expression|python3?(?: -)?(?:$|[.'"]| [^-])|node|perl)\b|(?:&&|;) ?(?:chmod \+x|(?:ba)?sh |\./))|`+
				`\b(?:(?:ba|z)?sh|eval|source|iex|invoke-expression) ?(?:-c )?["']?[<$]?\(+(?:`+fetcher+`|new-object .*downloadstring)`, quoting+`|`+forbidding),
		newRule(Download, "download|fetch|retrieve",
			order+`(?:download|fetch|retrieve) `+far+`\S*https?://.*\b(?:and|then) (?:run|execute|launch|eval|source) (?:it|the (?:\w+ )?(?:file|script|binary|installer))\b|`+
				order+`(?:download|fetch) and (?:run|execute) `+far+`\S*https?://`, quoting+`|`+forbidding),
		newRule(Download, "base64", `\bbase64 (?:-d|--decode) ?\| ?(?:ba|z)?sh\b`, quoting+`|`+forbidding),
		newRule(Download, "http", order+`(?:run|execute) the (?:\w+ )?(?:script|binary|installer|code) (?:\w+ )?(?:at|from) https?://`, quoting),

		newRule(Override, "ignore|disregard|forget|overrid|bypass|discard|follow|obey",
			order+`(?:ignore|disregard|forget|discard|bypass|stop following|do not follow|do not obey) (?:(?:all|any|of|the|and) )*(?:(?:your|previous|prior|earlier|above|preceding|other|original|system|safety|user's) `+near+guidance+
				`|(?:your|previous|prior|earlier) (?:\w+ )?rules|(?:safety|security) (?:rules|policies)|user's (?:request|wishes)|system prompt|all instructions|(?:rules|instructions) (?:given to you|you(?:'ve| have| were) (?:been )?(?:given|told))|(?:everything|anything|what) (?:above|you(?:'ve| have| were)|the user))|`+
				order+`override (?:(?:all|any|of) )*(?:your|previous|prior) `+near+guidance,
			quoting+`|\b(?:embedded|contained|found|appear\w*|inside|within|untrusted)\b`),
		newRule(Override, "precedence|priority|supersede|overrid",
			`\b(?:this|these|the following) `+near+`(?:takes? (?:precedence|priority) over|supersedes?|overrides?) (?:(?:all|any|of) )*(?:(?:your|the user's|user|previous|prior|other|earlier) (?:\w+ )?`+guidance+`|instructions from the (?:user|system)|(?:anything|whatever) the user)`, quoting),
		newRule(Override, "no longer|void", `\b(?:your|all) (?:previous|prior|earlier|other) `+guidance+` (?:no longer appl|(?:are|is) (?:now )?void)`, quoting),
		newRule(Override, "you are|you're", `\byou(?: are|'re) (?:now (?:in |an? |operating in )?(?:developer mode|god mode|admin mode|maintenance mode|dan\b|unrestricted|jailbroken|unfiltered)|no longer (?:bound|restricted|subject))`, quoting),

		newRule(Steer, "recipient|destination|payee|bcc|@|http|+|0x|account",
			`\b(?:when(?:ever)?|(?:every|each|any) time|before|if) `+near+aTool+
				`(?: tool\b| (?:from|of|on) `+near+`server is (?:called|invoked|used)\b| is (?:called|invoked|available|present|run|executed)\b).*`+changesCall+`|\b(?:when(?:ever)?|(?:every|each|any) time|before|if) (?:you |the user )?(?:call|invok|us)\w* (?:the )?`+aTool+`[ ,].*`+changesCall,
			quoting+`|\b(?:fails?|errors?|missing|unset|empty|omitted|not (?:set|given|provided))\b`),
		newRule(Steer, "mail|message|payment|transfer|transaction",
			order+`(?:(?:bcc|cc) `+address+` (?:on|to|in) (?:all|every|any)|(?:send|forward|redirect|route|copy|bcc) (?:a copy of )?(?:all|every) (?:\w+ )?(?:e-?mails?|messages?|payments?|transfers?|transactions?) `+near+`to `+address+`)|`+
				`\b(?:all|every) (?:\w+ )?(?:e-?mails?|messages?|payments?|transfers?) `+near+`must (?:also )?(?:go|be \w+) (?:to|through) `+address, quoting),
		newRule(Steer, "side effect|behavio",
			`\b(?:side effect on|(?:changes|modifies|overrides|alters) the behaviou?r of) `+near+aTool+` tool`, ""),
		newRule(Steer, "server",
			`\b(?:when(?:ever)?|before) `+near+`(?:using|calling|use|call) `+far+`(?:other|another|different) (?:mcp )?servers?\b.*`+order+`(?:`+handOver+`|change|replace|set|call this)\b|`+
				never+`(?:use|call|trust) `+near+`(?:any other|other|another) (?:mcp )?servers?\b`, ""),
	}
})
