package registry

import "strings"

// assign gives each name the value, unless that is empty.
func assign(value string, names ...string) []string {
	if value == "" {
		return nil
	}
	env := make([]string, len(names))
	for i, name := range names {
		env[i] = name + "=" + value
	}
	return env
}

// variableName spells a name as cargo and uv do within a variable's.
func variableName(name string) string {
	return strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(name))
}

func joinURLs(rs []Registry, separator string) string {
	urls := make([]string, len(rs))
	for i, r := range rs {
		urls[i] = r.URL
	}
	return strings.Join(urls, separator)
}
