package registry

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// pip reads the files itself, because `pip config` takes in those of the
// active virtual environment, which tends to be in the project.
func (s settings) pip() []Registry {
	values := map[string]string{}
	for _, path := range []string{
		"/etc/xdg/pip/pip.conf", "/etc/pip.conf", "/Library/Application Support/pip/pip.conf",
		s.home(".pip/pip.conf"), s.config("pip/pip.conf"), s.home("Library/Application Support/pip/pip.conf"),
		s.get("PIP_CONFIG_FILE"),
	} {
		if s.get("PIP_CONFIG_FILE") != "/dev/null" { // pip's way to say "no files"
			parsePipConf(s.read(path), values)
		}
	}
	return indexes("pip",
		cmp.Or(s.get("PIP_INDEX_URL"), values["[install]index-url"], values["[global]index-url"]),
		strings.Fields(cmp.Or(s.get("PIP_EXTRA_INDEX_URL"), values["[install]extra-index-url"], values["[global]extra-index-url"])))
}

// parsePipConf adds values under keys such as "[global]index-url".
func parsePipConf(content string, values map[string]string) {
	var section, key string
	var keyIndent int
	for raw := range strings.Lines(content) {
		line := strings.TrimSpace(raw)
		indent, end := len(raw)-len(strings.TrimLeft(raw, " \t")), strings.IndexAny(line, "=:")
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case key != "" && indent > keyIndent:
			values[key] += " " + line
		case line[0] == '[':
			section, key = line, ""
		case end > 0:
			key, keyIndent = section+strings.ReplaceAll(strings.TrimSpace(line[:end]), "_", "-"), indent
			values[key] = line[end+1:]
		}
	}
}

func indexes(tool, main string, extras []string) []Registry {
	found := []Registry{{Ecosystem: Python, URL: strings.TrimSpace(main), Name: tool}}
	for _, extra := range extras {
		found = append(found, Registry{Ecosystem: Python, URL: extra, Role: Extra, Name: tool})
	}
	return found
}

func (s settings) uv() []Registry {
	type index struct {
		Name, URL         string
		Default, Explicit bool
	}
	var file struct {
		Main   string   `toml:"index-url"`
		Extras []string `toml:"extra-index-url"`
		Index  []index
	}
	_ = toml.Unmarshal([]byte(cmp.Or(s.read(s.get("UV_CONFIG_FILE")), s.read(s.config("uv/uv.toml")), s.read("/etc/uv/uv.toml"))), &file)

	var listed []index
	for _, variable := range []string{"UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_INDEX", "UV_EXTRA_INDEX_URL"} {
		for entry := range strings.FieldsSeq(s.get(variable)) {
			name, address, named := strings.Cut(entry, "=")
			if !named || strings.Contains(name, "/") {
				name, address = "", entry
			}
			listed = append(listed, index{Name: name, URL: address, Default: variable == "UV_DEFAULT_INDEX" || variable == "UV_INDEX_URL"})
		}
	}
	var found []Registry
	for _, index := range append(listed, file.Index...) {
		r := Registry{Ecosystem: Python, URL: index.URL, Role: Extra, Name: "uv"}
		if index.Default {
			r.Role = Main
		} else if index.Explicit {
			r.Role = Known
		}
		login := "UV_INDEX_" + variableName(index.Name)
		found = append(found, r.withPassword(s.get(login+"_USERNAME"), s.get(login+"_PASSWORD")))
	}
	return append(found, indexes("uv", file.Main, file.Extras)...)
}

// pythonVariables keeps pip's settings from uv, as uv itself does: its lock
// file names the index, and would be out of date with another.
func pythonVariables(rs []Registry) []string {
	point := func(tool, mainVariable, extraVariable string) []string {
		own := slices.DeleteFunc(slices.Clone(rs), func(r Registry) bool { return r.Name != "" && r.Name != tool })
		env := assign(joinURLs(choose(own, Python, Extra), " "), extraVariable)
		if main := choose(own, Python, Main); len(main) > 0 {
			env = append(env, mainVariable+"="+main[0].URL)
		}
		return env
	}
	var plain []string
	for _, r := range rs {
		if u, ok := r.Address(); ok && r.Ecosystem == Python && u.Scheme == "http" {
			plain = append(plain, u.Host)
		}
	}
	return slices.Concat(
		point("pip", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL"),
		point("uv", "UV_DEFAULT_INDEX", "UV_INDEX"),
		assign(strings.Join(plain, " "), "PIP_TRUSTED_HOST"))
}
