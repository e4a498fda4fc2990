package check

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve/entry"
)

// agree draws objects of the given members, written with ' for ", and requires the schema to accept just those that we do.
func agree(t *testing.T, schemaFile, wrapper string, members []string, accepts func(text string) bool) {
	schema, err := jsonschema.NewCompiler().Compile("../../schemas/" + schemaFile)
	if err != nil {
		t.Fatal(err)
	}
	key := func(member string) string { name, _, _ := strings.Cut(member, ":"); return name }
	rapid.Check(t, func(t *rapid.T) {
		drawn := rapid.SliceOfNDistinct(rapid.SampledFrom(members), 0, 4, key).Draw(t, "members")
		text := strings.ReplaceAll(strings.Replace(wrapper, "…", strings.Join(drawn, ","), 1), "'", `"`)
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		if err := schema.Validate(value); (err == nil) != accepts(text) {
			t.Fatalf("%s: mcpbus disagrees with the schema, which says: %v", text, err)
		}
	})
}

func TestServerSchemaAgreesWithTheReader(t *testing.T) {
	members := strings.Fields(`'type':'stdio' 'type':'http' 'type':'ws' 'type':'streamable-http' 'type':'sdk' 'type':null 'command':'x' 'command':''
		'url':'' 'url':1 'args':['a'] 'args':[1] 'env':{'A':'b'} 'env':{'A':1} 'headers':[] 'headersHelper':'x' 'timeout':1 'timeout':0 'timeout':1.5
		'alwaysLoad':'y' 'cwd':1 'oauth':{'scopes':''} 'oauth':{'callbackPort':80} 'oauth':{'authServerMetadataUrl':'http://a'}`)
	agree(t, "mcp.schema.json", "{'mcpServers':{'s':{…}}}", members, func(text string) bool {
		doc, _ := document.Parse("", []byte(text), document.Strict)
		_, problems := entry.Parse(doc.Root().Get("mcpServers", "s"), entry.Options{})
		_, fatal := entry.FirstFatal(problems)
		return !fatal
	})
}

func TestPolicySchemaAgreesWithTheReader(t *testing.T) {
	members := strings.Fields(`'$schema':'x' 'other':1 'allowedMcpServers':[{'serverName':'a'},{'serverPackage':'npm:@a/b@1.*'}] 'allowedMcpServers':[{'serverName':'a:b'}]
		'deniedMcpServers':[{'serverName':'a:b'},{'serverUrl':'*'},{'serverCommand':['a']}] 'deniedMcpServers':[{'serverCommand':[]}] 'deniedMcpServers':[{}]
		'allowedTransports':['http'] 'allowedTransports':['https'] 'allowManagedMcpServersOnly':true 'permissions':{'deny':['mcp__a','*']} 'permissions':{'deny':['a']}
		'severities':{'syntax':'off'} 'severities':{'sin-tax':'off'} 'exceptions':[{'rule':'syntax','reason':'x','file':'*'}] 'exceptions':[{'rule':'syntax'}]
		'exceptions':[{'rule':'syntax','reason':'x','expires':'2030-01-31'}] 'exceptions':[{'rule':'syntax','reason':'x','expires':'soon'}]
		'deniedMcpServers':[{'serverUrl':'*','reason':'x'}] 'deniedMcpServers':[{'reason':'x'}] 'deniedMcpServers':[{'serverUrl':'*','reason':1}]
		'allowedVariables':{'A_*':[{'serverUrl':'*'}],'B':[]} 'allowedVariables':{'A':[{'serverName':'a'}]} 'allowedVariables':{'$A':[]} 'allowedVariables':[]`)
	path := filepath.Join(t.TempDir(), "policy.json")
	agree(t, "policy.schema.json", "{…}", members, func(text string) bool {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := openGate(Options{Policies: []string{path}})
		return err == nil
	})
}

func TestPolicySchemaListsTheRules(t *testing.T) {
	doc, err := document.Read("../../schemas/policy.schema.json", document.Strict)
	if err != nil {
		t.Fatal(err)
	}
	listed, _ := doc.Root().Get("definitions", "ruleId", "enum").Strings()
	if !slices.EqualFunc(listed, catalog(), func(id string, r rule) bool { return id == r.ID }) {
		t.Errorf("the schema lists %v", listed)
	}
}
