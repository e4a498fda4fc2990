package secret_test

import (
	"net/url"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/secret"
)

func TestNames(t *testing.T) {
	for name := range strings.FieldsSeq("GITHUB_TOKEN apiKey x-api-key --password PGPASSWORD DB_PWD Authorization SENTRY_DSN SLACK_WEBHOOK_URL clientSecret APIKEY2 sig") {
		if !secret.NameMentionsSecret(name) || !secret.NameIsSecret(name) {
			t.Errorf("%s should hold a secret", name)
		}
	}
	for name := range strings.FieldsSeq("--api-key-file --auth-type --no-auth TOKEN_URL AWS_ACCESS_KEY_ID") {
		if !secret.NameMentionsSecret(name) || secret.NameIsSecret(name) {
			t.Errorf("%s should only be about a secret", name)
		}
	}
	for name := range strings.FieldsSeq("PATH PWD HOME MAX_TOKENS AUTHOR KEYBOARD --bypass MONKEY PATTERN") {
		if secret.NameMentionsSecret(name) {
			t.Errorf("%s should be innocent", name)
		}
	}
}

func TestHarmless(t *testing.T) {
	for word, want := range map[string]bool{
		"PORT=8080": true, "RATE=-0.5": true, "DEBUG=true": true, "DIR=/srv/x y": true, `DIR=C:\x`: true, "DIR=./x": true, "TOKEN=": true,
		"PIN=1234": false, "KEY_FILE=/k": false, "MODE=production": false, "X=1e999": false, "X=Infinity": false, "DB=postgres://u:p@h/d": false,
		"X=/9j/4AAQSkZJRg+ab==": false, "X=/hook?token=abc": false,
	} {
		if name, value, _ := strings.Cut(word, "="); secret.Harmless(name, value) != want {
			t.Errorf("%s: want harmless = %v", word, want)
		}
	}
}

// In these samples, «» encloses what must be hidden.
func marked(sample string) (text, hidden string) {
	for i, part := range strings.Split(strings.ReplaceAll(sample, "»", "«"), "«") {
		text += part
		if i%2 == 1 {
			part = secret.Mask
		}
		hidden += part
	}
	return text, hidden
}

func TestRedact(t *testing.T) {
	for _, sample := range []string{
		"postgres://app:«p@ss:w0rd»@db:5432/x", "redis://:«pw»@h", "amqp://u:«a/b»@h/v", "mysql://u:«12/ab»@h/v", "https://«0123456789abcdef01»@sentry.example/1",
		"https://h/mcp?a=1&api_key=«k»&b=2", "https://h/#access_token=«abc»", "Server=h;Password=«a b»;Port=1",
		"saw «ghp_" + strings.Repeat("a1", 18) + "», then", "«eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln» end",
		"Authorization: «Basic dTpw»\nnext", "sent Bearer «abc123def456» ok", `{"password": "«a\"b»", "n": 1}`, `{\"token\":\"«abc»\"}`,
		"run --token «abc» --v", "X-Api-Key: «k3y»", "«-----BEGIN RSA PRIVATE KEY-----\nMII\n»-----END RSA PRIVATE KEY-----",
		"https://hooks.slack.com/services/«T0/B0/abcDEF123»", "https://mcp.example/s/«Zk3Jx9Qm2Lp7Vt4Rb8Nw1Hy6Cd5Gs0Ae»/mcp",
		"root:«p@ss/w»@tcp(db:3306)/x", "app:«pw»@db.example/x", "app:«pw»@db:5432", "jdbc:oracle:thin:scott/«tiger»@db:1521/x", "curl -s -u 'me:«pw»' h",
		"postgres://u:«a$b/c»@h/d", "https://«0123456789abcdef0123456789abcdef01234567:x-oauth-basic»@h/", "https://h/sse?code=«aB3dE6gH9jK2mN5pQ8sT1v==»&a=1",
		"Server=h; Password = «a b»; Port=1", "Server=h; Pwd=«a b»", "a; TOKEN=«b» run", "run -token «abc» --key\t«abc»", `-H "authorization: «token abc»"`,
		`KEY=os.environ["KEY"]`, `C(api_key=os.getenv('K'))`, "f(token=process.env.API_TOKEN)", "KEY=«os.environ[x9»", "KEY=«process.env.K||x9»",
		"npm:name@1.0", "npm:@scope/name@1.0/sub", "github:o/r@feature/x", "npm:name@1.0/bin", "img:tag@sha256:" + strings.Repeat("12", 32), "git@host:o/r", "docker run -u 1000:1000 img", "https://h/?code=en",
		"ssh://git@host/x", "http://h:8080/@scope/x", "npx -y @scope/sk-learn-model-server-tools@1.0", "invalid token: expired", `Bearer realm="x"`,
		"a Bearer token is needed", "--token ${TOKEN}", "https://u:${PW}@h", "--auth-type oauth --max-tokens 5", "?token=***", "--set-env api_token=VAR", `{"auth": {"a": 1}, "key": null}`,
		"https://github.com/o/r/archive/0123456789abcdef0123456789abcdef01234567.zip", "https://h/AzureFunctionsWebhookHandlerV2Endpoint/mcp",
	} {
		if text, want := marked(sample); secret.Redact(text) != want {
			t.Errorf("got %q, want %q", secret.Redact(text), want)
		}
	}
}

func TestAKeyIsToldByItsShape(t *testing.T) {
	const hex32, mixed = "4be81d07a93c52f64be81d07a93c52f6", "q7RkX2mZp9LwB4vTn8HcY3dF"
	const commit, uuid = hex32 + "0a1b2c3d", "123e4567-e89b-42d3-a456-426614174000"
	for _, sample := range []string{
		"https://h/«fc-" + hex32 + "»/v2/mcp", "«acme_live_" + mixed + "»", "--x=«key-" + hex32 + "»", "https://h/?k=«zz_" + commit + "»",
		"«" + mixed + "Ab5»", "«dapi" + hex32 + "»", "sha256" + hex32 + hex32, "g" + commit, "run «r8_" + mixed + "» now", "${X:-«fc-" + hex32 + "»}", "«wJa1rXUt4FEMI/K7mDeNG/bPx3RfiCY9x+A2pLe8KEY=»", "«zq_k3j9x2m7p4w8b5v1n6h0c2y7»",
		"http://bob:«correct horse9»@h:9/mcp", "--db=postgres://bob:«12 \"x»@h/d", "https://app-" + hex32 + ".region.example/mcp",
		"https://h/«k7x2m9qp4zr8w1vt6yb3n5hs0jd8gf2u»/mcp", "«K7X2M9QP4ZR8W1VT6YB3N5HS0JD8GF2U»", "https://h/?c=«Zk3Jq9XvB2mT7wLp4RcY»", "«" + commit + "9f86d081»",
		"«" + hex32 + "-us21»", "https://h:9/v1/«wJa1rXUt4FEMI/K7mDeNG/bPx3RfiCY9x+A2pLe8KEY=»/mcp", "https://h/?c=«wJ/1rXUt4FEMI+K7mDeNG/bPx3RfiCY9x+A2pLe8KEY=»",
		hex32 + hex32, commit + "-dirty", "GetS3ObjectByIdV2Async", "text2image2videoconverter",
		hex32, commit, uuid, "https://h/" + uuid + "/mcp", "https://h/" + hex32 + "/mcp", "img@sha256:" + hex32 + hex32, "sha256-" + hex32 + hex32,
		"img:main-" + commit, "git+https://h/r@" + commit, "https://h/app-" + hex32 + ".tar.gz", "Roadmap-" + hex32, "srv-" + uuid,
		"sha512-" + mixed + "/" + mixed + "+" + mixed + "==", "/tmp/" + mixed + "Ab5/server", "proj_" + mixed, "client_id=" + mixed + "Ab5",
		"awslabs.amazon-bedrock-agentcore-mcp-server@latest", "Qwen2.5-Coder-32B-Instruct-GPTQ-Int4", "Meta-Llama-3-70B-Instruct-Q4_K_M",
		"ModelContextProtocolServerV2Preview1", "org_internationalization2localization", "0x52908400098527886E0F7030069857D2E4169EE7",
	} {
		if text, want := marked(sample); secret.Hide(text, secret.Find(text)) != want {
			t.Errorf("got %q, want %q", secret.Hide(text, secret.Find(text)), want)
		}
	}
	if text := "request req_" + mixed + " failed"; secret.Redact(text) != text {
		t.Errorf("an id in a server's output became %q", secret.Redact(text))
	}
}

func TestFindInArgs(t *testing.T) {
	for _, sample := range []string{
		"--api-key|«a b&c»|--port|80", "--password=«a b;c»", "-e|DB_PASS=«x y»|img", "--header|Authorization: «Bearer x»", "--header|X-Api-Key:«abc»",
		"--token|«a=b»", "-u|me:«pw»", "--password|«-x9z»", "--token|${T}", "--no-auth|dir", "--token|-v", "--user|1000:1000", "-e|GITHUB_TOKEN|img",
		"-c|TOKEN=«x» exec server", "-c|password=«a b»", "--project-id|Zk3Jx9Qm2Lp7Vt4Rb8Nw1Hy6Cd5Gs0Ae", "run|«Zk3Jx9Qm2Lp7Vt4Rb8Nw1Hy6Cd5Gs0Ae»",
		"-u|root|-p|«Zq08xK9fLm3»", "-uroot|-p«Zq08xK9fLm3»", "-c|sshpass -p «Zq08xK9fLm3» ssh h", "-c|A_TOKEN=«abcDEF123456789» sshpass -p «Zq08xK9fLm3» ssh", "-profileDevEnv2|compose|-p|MyProject2024",
		"DRIVER={x};UID=sa;PWD=«Tr0ub4dor3»;A=b", "PWD=/a/b", "«d8k8Q~R87dR5qT6Q.Q1Fg2mZi_zEMIFI-uxBVz1c»", "-p|8080:80|-p|@Acme/cli2|-p|tool@1.2.3", "-eGITHUB_TOKEN|ghcr.io/a/b:v1",
		"--header|Accept: text/plain", "--token|«${T:-fallback}»", `--config|{"apiKey":"«abc»"}`,
	} {
		text, want := marked(sample)
		args := strings.Split(text, "|")
		for i, spans := range secret.FindInArgs(args) {
			args[i] = secret.Hide(args[i], spans)
		}
		if got := strings.Join(args, "|"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAKnownValueNeverSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.StringMatching(`[a-c][a-c"\\ %é/&]{5,12}[a-c]`), 1, 3).Draw(t, "values")
		var forms []string
		for _, value := range values {
			forms = append(forms, value, url.QueryEscape(value), strings.Trim(string(rawjson.Quote(value)), `"`))
		}
		text := strings.Join(rapid.SliceOf(rapid.OneOf(rapid.SampledFrom(forms), rapid.StringMatching(`[a-c =:]{0,4}`))).Draw(t, "parts"), "")
		redacted := secret.NewRedactor(values...).Redact(text)
		for _, form := range forms {
			if strings.Contains(redacted, form) {
				t.Fatalf("%q is left in %q", form, redacted)
			}
		}
	})
}

func TestManyValuesAreHiddenAsFewAre(t *testing.T) {
	var absent []string
	for i := range 1000 {
		absent = append(absent, "z"+strconv.Itoa(i))
	}
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.StringMatching(`[ab]{1,7}`), 1, 4).Draw(t, "values")
		text := rapid.StringMatching(`[ab ]{0,30}`).Draw(t, "text")
		if got, want := secret.NewRedactor(append(values, absent...)...).Redact(text), secret.NewRedactor(values...).Redact(text); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestAShortValueIsHiddenOnlyAsAWord(t *testing.T) {
	if got := secret.NewRedactor("on", "").Redact("connection is on."); got != "connection is ***." {
		t.Error(got)
	}
}

func TestSpansAreOrderedAndInsideTheText(t *testing.T) {
	pieces := []string{"token", "=", ":", " ", `"`, "'", `\`, "://", "@", "/", "Bearer", "sk-", "a1", "--", "-----BEGIN", " PRIVATE KEY", "${", "}", "Authorization"}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 30).Draw(t, "pieces"), "")
		at := 0
		for _, span := range secret.Find(text) {
			if span.Start < at || span.End <= span.Start || span.End > len(text) {
				t.Fatalf("%q: %v", text, secret.Find(text))
			}
			at = span.End
		}
	})
}

func TestAKnownKeyIsHiddenInPieces(t *testing.T) {
	redactor := secret.NewRedactor("zq8Wm3Kp0Lx7Vb2NAbCdEfGh12345678QwErTy", "hunter-two", "postgres://application@database.internal/production_customers")
	for _, sample := range []string{
		"bad  «zq8Wm3Kp0Lx7Vb2NAbCdE»  x.py:7", "  «fGh12345678QwErTy»", "«hunt\x1b[0mer-two»", `«hunt\u001b[1;31mer-two»`,
		"the application has no database of production_customers",
	} {
		if text, want := marked(sample); redactor.Redact(text) != want {
			t.Errorf("%q became %q", text, redactor.Redact(text))
		}
	}
	if spans := redactor.Known("an example: zq8Wm3Kp0Lx7"); spans != nil {
		t.Errorf("a piece counts in data: %v", spans)
	}
}
