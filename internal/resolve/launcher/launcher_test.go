package launcher

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestParseNamesThePackage(t *testing.T) {
	digest := "sha256:" + strings.Repeat("ab", 32)
	for line, want := range map[string]Package{
		"npx -y @scope/server@1.2.3 --registry x": {NPM, "@scope/server", "1.2.3", true, 2},
		"npx server":                                {NPM, "server", "", false, 1},
		"npx -- server@^1.2":                        {NPM, "server", "^1.2", false, 2},
		"npx -p server@1.0.0 server":                {NPM, "server", "1.0.0", true, 2},
		"cmd /c npx.cmd -y server@latest":           {NPM, "server", "latest", false, 4},
		"npm exec -y -- server@1.0.0 --port 1":      {NPM, "server", "1.0.0", true, 4},
		"/usr/bin/pnpm dlx server@v2.0.0":           {NPM, "server", "2.0.0", true, 2},
		"uvx My_Server[cli]==0.6.2":                 {PyPI, "my-server", "0.6.2", true, 1},
		"uvx --python 3.12 a.b@1.0":                 {PyPI, "a-b", "1.0", true, 3},
		"uv tool run --from=server>=1.2 server":     {PyPI, "server", ">=1.2", false, 3},
		"pipx run server==1.*":                      {PyPI, "server", "==1.*", false, 2},
		"docker run -i --rm -e TOKEN redis":         {Image, "docker.io/library/redis", "", false, 6},
		"podman container run localhost:5000/a:1.2": {Image, "localhost:5000/a", "1.2", true, 3},
		"docker run ghcr.io/a/b:1@" + digest:        {Image, "ghcr.io/a/b", digest, true, 2},
	} {
		l, ok := Parse(strings.Fields(line))
		if !ok || l.Doubt != "" || !slices.Equal(l.Packages, []Package{want}) {
			t.Errorf("%s: got %+v, want %+v", line, l, want)
		}
	}
}

func TestParseDoubtsWhatCouldRunSomethingElse(t *testing.T) {
	for _, line := range []string{
		"npx", "npx --registry=https://evil.test good", "npx --registry https://evil.test good", "npx -p evil good", "npx -p good sh",
		"npx -p good -p evil good", "npx -c evil good", "npx --userconfig x good", "npx --node-options=--require=./x good", "npx --yes=evil good",
		"npx good@npm:evil", "npx good@github:evil/x", "npx good@evil/x", "npx good@https://evil.test/x", "npx good@file:x", "npx good@..", "npx good@x.tgz",
		"npx good.tgz", "npx ./good", "npx evil/good", "npx ${P}", "npx good@${V}", "./npx good", "/tmp/npx good", `.\cmd /c npx good`,
		"npm exec good --registry=https://evil.test", "npm exec good ${X}", "npm --prefix x exec good", "pnpm --package=evil dlx good",
		"cmd /c npx good &evil", "cmd /c npx good ${X}", "cmd /c ./npx good",
		"uvx --from evil good", "uvx --from good python", "uvx --with evil good", "uvx --index-url x good", "uvx -p ./python good", "uvx good@git+https://evil.test/x",
		"pipx run --spec evil good", "docker run --entrypoint sh good", "docker -H tcp://evil.test run good", "docker run --rootfs good", "docker run ${I}",
		"docker run -e NODE_OPTIONS=--import=data:x good", "docker run --env=LD_PRELOAD good", "docker run -e PATH=/mnt good", "docker run -e ${X} good",
	} {
		if l, ok := Parse(strings.Fields(line)); !ok || l.Doubt == "" {
			t.Errorf("%s: no doubt in %+v", line, l)
		}
	}
}

func TestParseLeavesOtherCommands(t *testing.T) {
	for _, line := range []string{"", "node server.js", "uv run server.py", "npm run start", "docker compose run x", "docker mcp gateway run", "cmd /c dir"} {
		if l, ok := Parse(strings.Fields(line)); ok {
			t.Errorf("%s: got %+v", line, l)
		}
	}
}

func TestMentionedSeesThroughWrappers(t *testing.T) {
	for _, argv := range [][]string{
		{"npx", "evil"}, {"./npx", "evil@1"}, {"npx", "--cache", "x", "evil"}, {"npx", "--package=evil", "x"}, {"npx", "good@npm:evil@1"},
		{"sh", "-c", "cd x&&npx -y 'ev'il"}, {"env", "A=1", "npx", "evil"}, {"deno", "run", "npm:evil"}, {"npx", "evil@${V}"},
		{"uvx", "--with", "a,EVIL==1", "x"}, {"uv", "run", "--with", "evil", "x"},
	} {
		if !slices.ContainsFunc(Mentioned(argv), func(p Package) bool { return p.Name == "evil" }) {
			t.Errorf("%q: missed", argv)
		}
	}
	if got := Mentioned([]string{"npx", "good", "evil"}); len(got) != 1 {
		t.Errorf("a server's own argument counts as a package: %+v", got)
	}
}

func TestAnyCommandLineIsReadConsistently(t *testing.T) {
	word := rapid.SampledFrom(strings.Fields("npx npm exec uv uvx tool run docker container cmd /c -- - -y -p --from --with -e --x=y a a@1.0.0 a==1 @ ${V}"))
	rapid.Check(t, func(t *rapid.T) {
		argv := rapid.SliceOfN(word, 0, 7).Draw(t, "argv")
		l, ok := Parse(argv)
		if ok && l.Doubt == "" && (len(l.Packages) != 1 || l.Packages[0].Name == "") {
			t.Fatalf("sure of %+v", l)
		}
		for _, p := range append(l.Packages, Mentioned(argv)...) {
			if p.Arg >= len(argv) {
				t.Fatalf("%+v lies outside the command line", p)
			}
		}
	})
}
