package config

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/spf13/pflag"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func inUTF16(order binary.AppendByteOrder, s string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestEveryWayToWriteAFileMeansTheSame(t *testing.T) {
	const clean = "max_iterations: 7\nserial: true\nimage:\n  base: a/b\ngates:\n  test: echo café\n"
	for name, content := range map[string]string{
		"clean":           clean,
		"mark and CRLF":   "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":          inUTF16(binary.LittleEndian, "\ufeff"+clean),
		"unmarked UTF-16": inUTF16(binary.BigEndian, clean),
		"Windows-1252":    "# \x93ours\x94\n" + strings.Replace(clean, "é", "\xe9", 1),
		"camel case":      "maxIterations: '7'\nSerial: \"True\"\nimageBase: a/b\nGATES: {Test: {Run: echo café}}",
		"pasted":          strings.ReplaceAll(clean, " ", "\u00a0"),
		"dashes":          "max-iterations: 7.0\nserial: yes\nIMAGE: {Base: a/b}\ngates: {test: echo café}",
		"variables":       "MAX_ITERATIONS: 7\nserial: 1\nRALPH_IMAGE_BASE: a/b\ngates: {test: echo café}",
		"flow":            `{"max_iterations": 7, serial: on, image: {base: a/b}, gates: {test: echo café}}`,
		"JSON": "// it's ours: all\n{\n\t\"$schema\": \"x\", \"max_iterations\":7, /* b */ \"serial\": \"true\",\n" +
			`"image": {"base": "a\/b",}, "model": "\ud83d\ude00", "gates": {"test": "echo caf\u00e9"}, // c` + "\n}",
	} {
		t.Run(name, func(t *testing.T) {
			for _, s := range []sources{{project: content}, {user: content}} {
				c, err := s.load(t)
				Must(t, err)
				Equal(t, "settings", fmt.Sprint(c.MaxIterations, c.Serial, " ", c.Image.Base, " ", gatesOf(c)),
					"7 true a/b test=echo café")
			}
		})
	}

	c, err := sources{
		claude: inUTF16(binary.LittleEndian,
			`{"Verification": {"maxIterations": "5", "commands": {"Test": "t",}}} // ours`),
	}.load(t)
	Must(t, err)
	Equal(t, "Claude's settings", fmt.Sprint(c.FixAttempts, " ", gatesOf(c)), "5 test=t")
}

func TestMistakesInAFile(t *testing.T) {
	for project, want := range map[string]string{
		"maxIteration: 3":                                           `did you mean "max_iterations"?`,
		"max_iterations: 3\nMAX-ITERATIONS: 4":                      "line 2: max_iterations is given twice",
		"image: a\nRALPH_IMAGE: b":                                  "line 2: image.ref is given twice",
		"SANITY_TOKEN: x":                                           "set SANITY_TOKEN in the environment",
		"branch_name: x":                                            "pass --branch-name",
		"gates: {tets: {timeout: 1m}}":                              `did you mean "gates.test"?`,
		"gates: {integration: {colour: x}}":                         "the keys are fix, junit, optional, run",
		"services: {db: {imgae: x}}":                                `did you mean "services.db.image"?`,
		"prices: {m-4.1: {input: 1, outpt: 2}}":                     `did you mean "prices.m-4.1.output"?`,
		"image: {cacert: x}":                                        `did you mean "image.ca_certs"?`,
		"// a\n{\n\"model\": \"a\"\n\"serial\": 1}":                 "line 4: invalid character",
		"/* a\nb */ {\n\"mdoel\": \"a\"}":                           `line 3: unknown key "mdoel"`,
		"```yaml\nmodel: a\n```":                                    "line 1: the settings are in a Markdown fence",
		"/* never closed":                                           "line 1: ",
		"model: a: b":                                               "line 1: mapping values",
		"model: a\nshow_files: *env":                                "line 2: unknown anchor",
		"model: a\nagent: \x01":                                     "line 2: there is a control character",
		"env: " + strings.Repeat("[", 20_000):                       "more than 64 levels",
		strings.Repeat(`{"a":`, 65) + "1" + strings.Repeat("}", 65): "more than 64 levels",
		"setup:\n" + strings.Repeat("- a\n", 1001):                  "no longer than 1000 entries",
		"#" + strings.Repeat(" ", maxBytes):                         "16 MB",
	} {
		if _, err := (sources{project: project}).load(t); err == nil {
			t.Errorf("%.80q was accepted", project)
		} else {
			Contains(t, err.Error()+" | "+problem.From(err).Fix, want)
		}
	}
}

func TestTheFilesName(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	load := func(files Files) (Config, error) {
		dir := t.TempDir()
		files.Write(t, dir)
		return Load(folder.Dir(dir), dir, pflag.NewFlagSet("", pflag.ContinueOnError))
	}
	c, err := load(Files{".ralph/config.yml": "pids: 9999"})
	Must(t, err)
	Equal(t, "requests", fmt.Sprint(c.Requests), "[pids: 9999]")
	_, err = load(Files{".ralph/config.yml": "", ".ralph/config.yaml": ""})
	Contains(t, fmt.Sprint(err), "both config.yaml and config.yml")
	_, err = load(Files{".ralph/Config.yaml": ""})
	Contains(t, fmt.Sprint(err), "lower case")
}

func describe(c Config) string {
	var b strings.Builder
	for _, v := range c.Values() {
		fmt.Fprintf(&b, "\n%s=%s (%s)", v.Name, v.Value, v.From)
	}
	return b.String()
}

func TestEachValueSaysWhereItCameFrom(t *testing.T) {
	c, err := sources{
		user:   "allow_hosts: a.example\nmodel: weak",
		claude: "verification:\n  max_iterations: 5\n  commands: {lint: l}",
		project: "model: m\nagent_cmd: x\nmemory: 4g\nenv: {A: hush}\nservices: {db: {image: pg, env: {P: hush}}}\n" +
			"notify_cmd: curl hush",
		env: map[string]string{
			"RUN_MODE":         "once",
			"SANITY_TOKEN":     "hush",
			"RALPH_NOTIFY_URL": "https://a.example/hush",
		},
		flags: []string{"--allow-host=b.example", "--verbose", "--gate=test=t"},
	}.load(t)
	Must(t, err)
	Contains(t, describe(c),
		"\nmodel=m (.ralph/config.yaml:1)", "\nagent=custom (.ralph/config.yaml:2)", "\nmemory=4GiB (", "\nenv=A (",
		"\nservices=db=pg (.ralph/config.yaml:5)",
		"\nallow_hosts=a.example, b.example (/", "ralph-box/config.yaml:1, --allow-host)",
		"\nfix_attempts=5 (.claude/settings.yaml:2)",
		"\ngates=lint=l, test=t (.claude/settings.yaml:3, --gate)", "\n--once=true ($RUN_MODE)",
		"\nlog_level=debug (--verbose)",
		"\nSANITY_TOKEN=(hidden) ($SANITY_TOKEN)", "\nmax_wait=6h (default)", "\nmax_cost= (default)")
	Lacks(t, describe(c), "hush")
	for _, s := range settings {
		isShown := slices.ContainsFunc(c.Values(), func(v Value) bool { return v.Name == s.name() })
		Equal(t, s.name()+" is shown", isShown, true)
	}
}

func TestAMistakeLeavesTheOtherSources(t *testing.T) {
	c, err := sources{
		user: "model: mine", project: "model: theirs\nmemory: 5",
		env: map[string]string{"MAX_ITERATIONS": "many", "RALPH_ENGINE": "none"}, flags: []string{"--serial"},
	}.load(t)
	Contains(t, fmt.Sprint(err), "line 2: memory")
	Contains(t, describe(c), "\nmodel=mine", "\nmax_iterations=50 (default)", "\nengine=none", "\nserial=true")
}
