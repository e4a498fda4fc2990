package proc

import "testing"

func TestCmdLine(t *testing.T) {
	for _, c := range []struct {
		path string
		args []string
		want string
	}{
		{`C:\node\node.exe`, []string{"a&b"}, ""},
		{
			`C:\Program Files\npx.CMD`, []string{"pkg>=1.2", "?a=1&b=2", `C:\my dir\`, `say \"hi"`, "%PATH%", ""},
			`cmd.exe /d /s /e:on /v:off /c ""C:\Program Files\npx.CMD" "pkg>=1.2" "?a=1&b=2" "C:\my dir\\" "say \\""hi""" "%%cd:~,%PATH%%cd:~,%" """`,
		},
		{`C:\Windows\cmd.exe`, []string{"/d", "/s", "/c", `echo "a" | more`}, `cmd.exe /d /s /c "echo "a" | more"`},
	} {
		if got, viaShell, err := cmdLine(c.path, c.args); got != c.want || viaShell != (c.want != "") || err != nil {
			t.Errorf("cmdLine(%q, %q)\n got %s, %v\nwant %s", c.path, c.args, got, err, c.want)
		}
	}
	if _, _, err := cmdLine("run.bat", []string{"a\r\ndel *"}); err == nil {
		t.Error("a line break reached a batch file")
	}
}
