package launcher

import "strings"

// tool describes a launcher's command line. Flags are listed with a space on either side. A flag that
// isn't listed might change what runs, so the lists err towards being short.
type tool struct {
	registry Registry
	switches string // harmless flags with no value
	valued   string // harmless flags with a value
	from     string // flags whose value is the package, which makes the first operand a program
	with     string // flags whose value is a further package
	// These flags are not harmless, but whether each takes a value is known, and so which word is the operand.
	riskySwitches, riskyValued string
	// flagsFollow is set where the launcher also takes flags after the operand, up to "--".
	flagsFollow bool
}

const (
	npmSwitches = " -y --yes -q --quiet -s --silent --no --no-install --prefer-online --prefer-offline --ignore-scripts "
	uvSwitches  = " -q --quiet -v --verbose -n --no-cache --refresh --isolated --no-config --no-progress --native-tls --no-env-file "

	containerSwitches = " -i --interactive -t --tty -it -ti --rm --init -q --quiet --read-only -P --publish-all "
	containerValued   = " -e --env --env-file -v --volume --mount --tmpfs --name --network --net -p --publish -u --user -w --workdir" +
		" --platform --pull -m --memory --cpus --pids-limit --shm-size --cap-drop --security-opt -l --label --add-host --dns" +
		" -h --hostname --stop-timeout --log-driver "
	containerRisky = " --entrypoint --cap-add --device --gpus --group-add --pid --ipc --uts --userns --cgroupns --runtime --volumes-from "
)

// findTool recognises a launcher by its program and the subcommand among words. It returns the
// number of words up to the end of the subcommand, and whether any others stand before that.
func findTool(program string, words []string) (t tool, used int, preceded, ok bool) {
	var subcommands []string
	switch program {
	case "npx", "pnpx", "bunx":
		return tool{registry: NPM, switches: npmSwitches + "--bun ", valued: " --loglevel ", from: " -p --package "}, 0, false, true
	case "npm":
		t, subcommands = tool{registry: NPM, switches: npmSwitches, valued: " --loglevel ", from: " --package ", flagsFollow: true}, []string{"exec", "x"}
	case "pnpm", "yarn":
		t, subcommands = tool{registry: NPM, switches: npmSwitches, from: " -p --package "}, []string{"dlx"}
	case "bun":
		t, subcommands = tool{registry: NPM, switches: npmSwitches + "--bun ", from: " -p --package "}, []string{"x"}
	case "uvx", "uv":
		t = tool{registry: PyPI, switches: uvSwitches, valued: " -p --python --color ", from: " --from ", with: " -w --with "}
		if program == "uvx" {
			return t, 0, false, true
		}
		subcommands = []string{"tool run"}
	case "pipx":
		t, subcommands = tool{registry: PyPI, switches: " -q --quiet -v --verbose --no-cache ", valued: " --python ", from: " --spec ", with: " --with "}, []string{"run"}
	case "docker", "podman", "nerdctl":
		if len(words) > 0 && (words[0] == "compose" || words[0] == "mcp" || words[0] == "exec") {
			return tool{}, 0, false, false
		}
		t, subcommands = tool{registry: Image, switches: containerSwitches, valued: containerValued, riskySwitches: " --privileged ", riskyValued: containerRisky}, []string{"container run", "run"}
	}
	for at := range words {
		for _, subcommand := range subcommands {
			first, second, two := strings.Cut(subcommand, " ")
			switch {
			case words[at] != first:
			case !two:
				return t, at + 1, at > 0, true
			case at+1 < len(words) && words[at+1] == second:
				return t, at + 2, at > 0, true
			}
		}
	}
	return tool{}, 0, false, false
}

func listed(flags, flag string) bool {
	return !strings.Contains(flag, " ") && strings.Contains(flags, " "+flag+" ")
}

// Redirects reports whether an environment variable can make a launcher fetch from elsewhere, or be another program.
func Redirects(variable string) bool {
	name := strings.ToUpper(variable)
	switch name {
	case "PATH", "PATHEXT", "COMSPEC", "HOME", "USERPROFILE", "APPDATA", "PREFIX", "XDG_CONFIG_HOME", "XDG_CONFIG_DIRS", "XDG_CACHE_HOME", "XDG_DATA_HOME",
		"DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "CONTAINER_HOST", "CONTAINER_CONNECTION":
		return true
	case "NPM_CONFIG_YES", "NPM_CONFIG_LOGLEVEL", "NPM_CONFIG_UPDATE_NOTIFIER", "NPM_CONFIG_FUND", "UV_NO_PROGRESS", "UV_NATIVE_TLS", "UV_HTTP_TIMEOUT", "UV_THREADPOOL_SIZE":
		return false
	}
	for _, prefix := range [...]string{"NPM_CONFIG_", "PNPM_", "YARN_", "COREPACK_", "BUN_", "UV_", "PIP_", "PIPX_", "CONTAINERS_"} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// LoadsCode reports whether an environment variable makes a runtime or the dynamic linker run code that the
// command doesn't name. NODE_OPTIONS with only memory and warning flags doesn't.
func LoadsCode(variable, value string) bool {
	switch strings.ToUpper(variable) {
	case "NODE_OPTIONS":
		for flag := range strings.FieldsSeq(value) {
			flag, _, _ = strings.Cut(strings.ReplaceAll(flag, "_", "-"), "=")
			if !listed(" --max-old-space-size --max-semi-space-size --no-warnings --no-deprecation --disable-warning --enable-source-maps"+
				" --use-system-ca --use-openssl-ca --dns-result-order --experimental-vm-modules --experimental-sqlite ", flag) {
				return true
			}
		}
		return strings.Contains(value, "${")
	case "LD_PRELOAD", "LD_AUDIT", "LD_LIBRARY_PATH", "DYLD_INSERT_LIBRARIES", "DYLD_LIBRARY_PATH", "DYLD_FRAMEWORK_PATH", "GCONV_PATH",
		"NODE_PATH", "BUN_OPTIONS", "PYTHONPATH", "PYTHONHOME", "PYTHONSTARTUP", "PYTHONUSERBASE", "PERL5OPT", "PERL5LIB", "RUBYOPT", "RUBYLIB",
		"JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS", "DOTNET_STARTUP_HOOKS", "BASH_ENV", "ZDOTDIR", "OPENSSL_CONF":
		return value != ""
	}
	return strings.HasPrefix(variable, "BASH_FUNC_")
}
