package registry

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
)

var pythonEcosystem = ecosystem{
	name:      Python,
	onHost:    pythonOnHost,
	defaults:  []finder{pythonDefault},
	variables: pythonVariables,
}

func pythonOnHost(_ context.Context, s settings) []Registry {
	return s.withNetrc(append(s.pip(), s.uv()...))
}

// The help that each of pipHelpCommands prints names the default index, which is the group of indexHelp.
var (
	pipHelpCommands = []string{
		"pip install --help", "pip3 install --help", "uv help pip install", "python3 -m pip install --help",
	}
	indexHelp = lazy.Regexp(`(?i)package\s+index\s+\((?:by\s+)?default:?\s+<?(https?://[^\s>)]+)`)
)

func pythonDefault(ctx context.Context, s settings) []Registry {
	configured := slices.Concat(s.pip(), s.uv())
	for _, command := range pipHelpCommands {
		if found := s.printedBy(ctx, Python, toolCall{command: command}, indexHelp); found != nil {
			return append(found, configured...)
		}
	}
	return configured
}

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
	get := func(variable, key string) string {
		return cmp.Or(s.get(variable), values["[install]"+key], values["[global]"+key])
	}
	extras := strings.Fields(get("PIP_EXTRA_INDEX_URL", "extra-index-url"))
	return indexes("pip", get("PIP_INDEX_URL", "index-url"), extras)
}

// parsePipConf adds values under keys such as "[global]index-url".
func parsePipConf(content string, values map[string]string) {
	var section, key string
	var keyIndent int
	for raw := range strings.Lines(content) {
		line := strings.TrimSpace(raw)
		indent := len(raw) - len(strings.TrimLeft(raw, " \t"))
		end := strings.IndexAny(line, "=:")
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case key != "" && indent > keyIndent: // the value goes on
			values[key] += " " + line
		case line[0] == '[':
			section = line
			key = ""
		case end > 0:
			key = section + strings.ReplaceAll(strings.TrimSpace(line[:end]), "_", "-")
			keyIndent = indent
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
	content := cmp.Or(s.read(s.get("UV_CONFIG_FILE")), s.read(s.config("uv/uv.toml")), s.read("/etc/uv/uv.toml"))
	_ = toml.Unmarshal([]byte(content), &file)

	var listed []index
	for _, variable := range []string{"UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_INDEX", "UV_EXTRA_INDEX_URL"} {
		for entry := range strings.FieldsSeq(s.get(variable)) {
			name, address, named := strings.Cut(entry, "=")
			if !named || strings.Contains(name, "/") {
				name = ""
				address = entry
			}
			isDefault := variable == "UV_DEFAULT_INDEX" || variable == "UV_INDEX_URL"
			listed = append(listed, index{Name: name, URL: address, Default: isDefault})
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

// pythonVariables keeps pip's settings from uv, as uv itself does. uv's lock file names the index, and would be out of
// date with another.
func pythonVariables(rs []Registry) []string {
	var httpHosts []string
	for _, r := range rs {
		if u, ok := r.Address(); ok && r.Ecosystem == Python && u.Scheme == "http" {
			httpHosts = append(httpHosts, u.Host)
		}
	}
	return slices.Concat(
		indexVariables(rs, "pip", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL"),
		indexVariables(rs, "uv", "UV_DEFAULT_INDEX", "UV_INDEX"),
		assign(strings.Join(httpHosts, " "), "PIP_TRUSTED_HOST"))
}

// indexVariables points one tool at the indexes that are its own or any tool's.
func indexVariables(rs []Registry, tool, mainVariable, extraVariable string) []string {
	own := slices.DeleteFunc(slices.Clone(rs), func(r Registry) bool { return r.Name != "" && r.Name != tool })
	env := assign(joinURLs(filter(own, Python, Extra), " "), extraVariable)
	if main := filter(own, Python, Main); len(main) > 0 {
		env = append(env, mainVariable+"="+main[0].URL)
	}
	return env
}
