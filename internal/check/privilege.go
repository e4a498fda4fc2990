package check

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"mcpbus/internal/base/phrase"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/launcher"
	"mcpbus/internal/resolve/policy"
)

// word is a word of a command line, and the index in argv of the argument that holds it.
type word struct {
	text string
	arg  int
}

// wordsOf splits the arguments that are a shell's script, and leaves the others whole.
func wordsOf(argv []string) []word {
	words := make([]word, 0, len(argv))
	script := false
	for i, argument := range argv {
		if (script || i == 0) && strings.Contains(argument, " ") {
			for _, text := range policy.ShellWords(argument) {
				words = append(words, word{text, i})
			}
			continue
		}
		words = append(words, word{argument, i})
		script = script || scriptFlags(launcher.Program(argument)) != nil
	}
	return words
}

// lintPrivilege looks at how much of the machine a command opens to its server.
func (r *report) lintPrivilege(s *server, argv []string) {
	words := wordsOf(withOptions(s, argv))
	start := len(r.found)
	var engine, contained, fileServer, fetcher bool
	for i := 0; i < len(words) && len(r.found)-start < maxPerEntry; i++ {
		w := words[i]
		flag, value, joined := strings.Cut(w.text, "=")
		if !joined {
			value = w.text
		}
		switch program := launcher.Program(w.text); {
		case program == "docker", program == "podman", program == "nerdctl", program == "finch":
			engine = true
		case engine && (w.text == "run" || w.text == "create" || w.text == "exec"):
			// The image's own arguments are paths in the container, so only the mounts count.
			engine, contained = false, true
			i += r.lintContainer(s, words[i+1:]) + 1
		case program == "curl":
			fetcher = true
		case fetcher && w.text == "-k", skipsTLS(flag, value, joined, words[i+1:]):
			r.tlsOff(s.name, s.argument(w.arg).Position, flag)
		case joined && disablesTLS(flag, value):
			r.tlsOff(s.name, s.argument(w.arg).Position, flag)
		case fileServer && !contained && broadPath(value) != "":
			r.broadAccess(s, s.argument(w.arg).Position, "the file server is given", value)
		case isFileServer(w.text):
			fileServer = true
		}
	}
	if !contained {
		r.lintFolderVariables(s, fileServer)
	}
}

// lintFolderVariables looks at the variables by which a file server is given its folders.
func (r *report) lintFolderVariables(s *server, fileServer bool) {
	start := len(r.found)
	for _, name := range slices.Sorted(maps.Keys(s.entry.Env)) {
		upper := strings.ToUpper(name)
		if !fileServer && !strings.Contains(upper, "ALLOWED_") || !strings.Contains(upper, "DIR") && !strings.Contains(upper, "ROOT") && !strings.HasSuffix(upper, "_PATHS") {
			continue
		}
		for value := range strings.SplitSeq(entry.Expand(s.entry.Env[name], nil), ",") {
			if broadPath(value) != "" && len(r.found)-start < maxPerEntry {
				r.broadAccess(s, s.at("env").Get(name).Position, "env."+name+" gives the server", value)
			}
		}
	}
}

// withOptions returns argv with each of a plugin's options as its default.
func withOptions(s *server, argv []string) []string {
	if s.plugin == "" || len(s.defaults) == 0 || len(s.defaults[0].Args) != len(argv)-1 {
		return argv
	}
	argv = slices.Clone(argv)
	for i, filled := range s.defaults[0].Args {
		if strings.Contains(argv[i+1], "${user_config.") {
			argv[i+1] = filled
		}
	}
	return argv
}

func isFileServer(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc([]string{"filesystem", "file-system", "file_system", "file-server", "fs-mcp", "mcp-fs", "server-fs"},
		func(name string) bool { return strings.Contains(text, name) })
}

// lintContainer reads the flags of a container's run, and returns how many words stand before the image.
func (r *report) lintContainer(s *server, words []word) (used int) {
	for start := len(r.found); used < len(words) && strings.HasPrefix(words[used].text, "-") && len(r.found)-start < maxPerEntry; used++ {
		w := words[used]
		flag, value, joined := strings.Cut(w.text, "=")
		if short := strings.TrimLeft(w.text[1:], "itdqP"); short != "" && short[0] != '-' {
			// Short flags may be bundled, and the last may have its value attached.
			flag, value, joined = "-"+short[:1], strings.TrimPrefix(short[1:], "="), len(short) > 1
		} else if short == "" {
			continue
		}
		if !joined && !isContainerSwitch(flag) && used+1 < len(words) && !strings.HasPrefix(words[used+1].text, "-") {
			used++
			value = words[used].text
		}
		at := s.argument(w.arg).Position
		if what := privilegeOf(flag, value); what != "" {
			subject := strings.TrimSpace(flag + " " + phrase.Clip(value, 60))
			r.add(s.name, entry.Problem{Rule: rulePrivileged, Position: at(), Subject: subject, Message: subject + " " + what, Fix: "remove it, or list an exception that says why it is needed"})
		}
		if source := mountSource(flag, value); broadPath(source) != "" {
			r.broadAccess(s, s.argument(words[used].arg).Position, "the container mounts", source)
		}
		if name, setting, _ := strings.Cut(value, "="); (flag == "-e" || flag == "--env") && disablesTLS(name, setting) {
			r.tlsOff(s.name, at, name)
		} else if flag == "--tls-verify" && value == "false" {
			r.tlsOff(s.name, at, flag)
		}
	}
	return used
}

func isContainerSwitch(flag string) bool {
	return slices.Contains([]string{"--rm", "--interactive", "--tty", "--detach", "--init", "--quiet", "--read-only", "--publish-all", "--privileged",
		"--use-api-socket", "--no-healthcheck", "--oom-kill-disable", "--sig-proxy", "--replace", "--tls-verify", "--"}, flag)
}

// privilegeOf says what a container's flag takes away from its confinement, or returns "".
func privilegeOf(flag, value string) string {
	switch flag {
	case "--privileged":
		if !isOff(value) {
			return "gives the container every capability and device of the host"
		}
	case "--cap-add":
		return "adds a capability to the container"
	case "--device":
		if isRawDevice(value) {
			return "gives the container a disk or the memory of the host"
		}
	case "--use-api-socket":
		return "gives the container control of the host's containers"
	case "--pid", "--network", "--net", "--ipc", "--uts", "--userns", "--cgroupns":
		if value == "host" || value == "name=host" {
			return "puts the container in a namespace of the host"
		}
	case "--security-opt":
		if strings.HasSuffix(value, "unconfined") || value == "label=disable" || value == "label:disable" {
			return "switches off part of the container's confinement"
		}
	}
	return ""
}

func isRawDevice(device string) bool {
	return slices.ContainsFunc([]string{"sd", "vd", "xvd", "nvme", "disk", "mapper/", "mem", "kmem"},
		func(name string) bool { return strings.HasPrefix(device, "/dev/"+name) })
}

// mountSource returns the host's path in a container's flag, or "".
func mountSource(flag, value string) string {
	switch flag {
	case "-v", "--volume":
		// The colon of a Windows drive, or one within a variable, separates nothing.
		skip := 0
		if strings.HasPrefix(value, "${") {
			skip = strings.IndexByte(value, '}') + 1
		} else if strings.Index(value, ":") == 1 && value[0] >= 'A' && value[0] != '~' && strings.Count(value, ":") > 1 {
			skip = 2
		}
		if end := strings.IndexByte(value[skip:], ':'); end >= 0 {
			return value[:skip+end]
		}
	case "--mount":
		for option := range strings.SplitSeq(value, ",") {
			if key, source, _ := strings.Cut(option, "="); key == "source" || key == "src" {
				return source
			}
		}
	}
	return ""
}

// broadPath says what a path opens if that is far more than a project, or returns "".
func broadPath(written string) string {
	if written == "" || strings.IndexAny(written, `/\~$%`) != 0 && strings.Index(written, ":") != 1 {
		return ""
	}
	text := strings.ToLower(strings.ReplaceAll(written, `\`, "/"))
	for _, home := range [...]string{"~", "${home}", "$home", "${userhome}", "${userprofile}", "%userprofile%", "${env:home}", "$env:userprofile"} {
		if below, ok := strings.CutPrefix(text, home); ok && (below == "" || below[0] == '/') {
			text = "/home/user" + below
		}
	}
	if strings.Index(text, ":") == 1 {
		text = "/" + text[2:]
	}
	text = path.Clean(text)
	if drive, ok := strings.CutPrefix(text, "/mnt/c"); ok && (drive == "" || drive[0] == '/') { // as WSL shows it
		text = cmp.Or(drive, "/")
	}
	parent, name := path.Split(text)
	switch {
	case text == "/":
		return "the whole file system"
	case text == "/home", text == "/users":
		return "every user's home folder"
	case text == "/root", parent == "/home/", parent == "/users/" && name != "shared":
		return "the whole home folder, with its keys"
	case name == ".ssh", name == ".gnupg":
		return "a folder of private keys"
	case text == "/etc", text == "/dev", text == "/proc", text == "/var/lib/docker":
		return "a folder of the system, which holds the host's secrets"
	case name == "docker.sock", name == "docker.sock.raw", name == "podman.sock", name == "containerd.sock", name == "docker_engine", text == "/run", text == "/var/run":
		return "the container engine's socket, which controls the host"
	}
	return ""
}

func (r *report) broadAccess(s *server, at position, verb, written string) {
	r.add(s.name, entry.Problem{Rule: ruleBroadAccess, Position: at(), Subject: written,
		Message: fmt.Sprintf("%s %s, which is %s", verb, written, broadPath(written)), Fix: "name only the folders that the server needs"})
}
