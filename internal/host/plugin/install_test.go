package plugin

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

var ours = Plugin{Program: "/opt/it's mine/ralph-box", Hooks: "{}"}

// listing has every name, mode and content below a folder.
func listing(t *testing.T, dir string) string {
	t.Helper()
	return Sh(t, dir, `find . | sort | while read -r name; do
		ls -ld "$name" | cut -c1-10; echo "$name"; [ ! -f "$name" ] || cksum < "$name"
	done`)
}

func homeWith(t *testing.T, script string) (Home, string) {
	t.Helper()
	root := t.TempDir()
	Sh(t, root, script)
	return Home{folder.Dir(root + "/claude")}, root
}

func TestRemoveUndoesInstall(t *testing.T) {
	t.Parallel()
	const settings = "mkdir claude; printf >claude/settings.json "
	for name, script := range map[string]string{
		"no folder":    "true",
		"other skills": "mkdir -p claude/skills/mine",
		"empty":        settings + `'{}\n'`,
		"blank":        settings + `' {\n}'`,
		"compact":      settings + `'{"a":1.0,"b":{"statusLine":2}}'`,
		"own hooks": settings + `'{\r\n\t"hooks": {"Stop": []},\r\n\t"x": "\\u00e9"\r\n}\r\n'; ` +
			`chmod 600 claude/settings.json`,
		"linked": `mkdir claude; echo '{ "a": 1 }' > dotfile; ln -s ../dotfile claude/settings.json`,
	} {
		for _, elsewhere := range []string{"", "/my/plugin"} {
			t.Run(name+elsewhere, func(t *testing.T) {
				t.Parallel()
				h, root := homeWith(t, script)
				before := listing(t, root)
				if elsewhere != "" {
					elsewhere = root + elsewhere
				}
				_, movedErr := h.Install(Plugin{Program: "/old/ralph-box", Hooks: "{}"}, elsewhere)
				_, err := h.Install(ours, "")
				s, readErr := h.settings()
				Must(t, movedErr, err, readErr)
				Equal(t, "status line", s.statusLine().Get("command").Str, `'/opt/it'\''s mine/ralph-box' statusline`)
				Contains(t, Sh(t, root, "cat claude/skills/ralph-box/commands/verify.md"), ours.Run("gates --fix"))

				once := listing(t, root)
				_, err = h.Install(ours, elsewhere)
				Equal(t, "after a second time", listing(t, root), once)
				found, removeErr := h.Remove()
				Must(t, err, removeErr)
				Equal(t, "found", found, true)
				Equal(t, "after removal", listing(t, root), before)
			})
		}
	}
}

func TestRemoveKeepsLaterEdits(t *testing.T) {
	t.Parallel()
	command, _ := json.Marshal(ours.Run("statusline"))
	line := `"statusLine" : {"command": ` + string(command) + "}"
	for edited, want := range map[string]string{
		`{"a": 1, ` + line + `, "b": 2}`:      `{"a": 1, "b": 2}`,
		"{\n  \"a\": 1,\n  " + line + "\n}\n": "{\n  \"a\": 1\n}\n",
		`{"statusLine": {"command": "mine"}}`: `{"statusLine": {"command": "mine"}}`,
	} {
		h, root := homeWith(t, "true")
		_, err := h.Install(ours, "")
		Files{"settings.json": edited, pluginFolder + "/notes": "mine"}.Write(t, string(h.Dir))
		_, removeErr := h.Remove()
		data, readErr := os.ReadFile(h.Path("settings.json"))
		Must(t, err, removeErr, readErr)
		Equal(t, "settings", string(data), want)
		Equal(t, "left", Sh(t, root, "ls -A claude/"+pluginFolder), "notes")
	}
}

func TestInstallKeepsAStatusLine(t *testing.T) {
	t.Parallel()
	const theirs = `{"statusLine": {"command": "mine"}}`
	h, root := homeWith(t, "mkdir claude; echo '"+theirs+"' > claude/settings.json")
	done, err := h.Install(ours, "")
	Must(t, err)
	Equal(t, "ours", done.StatusLine, "")
	Equal(t, "settings", Sh(t, root, "cat claude/settings.json"), theirs)
	Equal(t, "hooks.json is JSON", gjson.Valid(Sh(t, root, "cat claude/"+pluginFolder+"/hooks/hooks.json")), true)
}

func TestInstallRefuses(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ script, dir, cause string }{
		{`mkdir claude; echo '{"a": 1,}' > claude/settings.json`, "", "cannot be read"},
		{`mkdir claude; echo '[]' > claude/settings.json`, "", "not an object"},
		{"mkdir -p claude/skills/ralph-box/mine", "", "not the plugin's"},
		{"mkdir -p claude/skills/ralph-box", "/new", "in the way"},
		{"mkdir -p full/mine", "/full", "not the plugin's"},
		{"touch file", "/file/below", "cannot be written"},
	} {
		h, root := homeWith(t, c.script)
		before := listing(t, root)
		if c.dir != "" {
			c.dir = root + c.dir
		}
		_, err := h.Install(ours, c.dir)
		if err == nil {
			t.Fatalf("installed after %s", c.script)
		}
		Contains(t, err.Error(), c.cause)
		Equal(t, "after "+c.script, listing(t, root), before)
	}
}
