package agentsetup

import (
	"slices"
	"strings"
)

// cutModel returns the model that the user's own arguments for an agent name, if any, and the other arguments.
func cutModel(args []string) (name string, others []string) {
	if name, others = cutOption(args, "--model", "-m"); name != "" {
		return name, others
	}
	for i, arg := range args { // Codex also takes -c model=NAME
		name, found := strings.CutPrefix(arg, "model=")
		if found && i > 0 && (args[i-1] == "-c" || args[i-1] == "--config") {
			return strings.Trim(name, `"'`), slices.Concat(args[:i-1], args[i+1:])
		}
	}
	return "", args
}

// cutOption returns the value of an option that has one of some names, and the other arguments.
func cutOption(args []string, names ...string) (value string, others []string) {
	for i, arg := range args {
		name, value, hasValue := strings.Cut(arg, "=")
		switch {
		case !slices.Contains(names, name):
		case hasValue:
			return value, slices.Concat(args[:i], args[i+1:])
		case i+1 < len(args):
			return args[i+1], slices.Concat(args[:i], args[i+2:])
		}
	}
	return "", args
}
