package criterion

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

// fields are the members of a check or a step, under their usual names.
type fields map[string]gjson.Result

// spellings maps each accepted spelling of a key, in lower case and without _ and -, to its usual name.
var spellings = map[string]string{
	"kind": "type", "name": "description", "title": "description", "criterion": "text",
	"command": "run", "cmd": "run", "input": "stdin", "url": "path", "goto": "open", "visit": "open",
	"expecttext": "expect", "expected": "expect", "expectoutput": "expect", "contains": "expect",
	"exitcode": "exit_code", "exit": "exit_code", "expectexit": "exit_code", "expectexitcode": "exit_code",
	"expectstatus": "status", "statuscode": "status", "expectjson": "json", "jsonpath": "json_path",
}

func usualName(key string) string {
	folded := strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(key))
	return cmp.Or(spellings[folded], folded)
}

func fieldsOf(object gjson.Result) (fields, error) {
	if !object.IsObject() {
		return nil, problem.Usage("%s is not an object", object.Raw)
	}
	f := fields{}
	for key, value := range object.ForEach {
		name := usualName(key.Str)
		switch {
		case strings.HasPrefix(key.Str, "_"): // a plan store's own field, or a comment
		case f.has(name):
			return nil, problem.Usage("%q is given twice", name).
				WithFix("give it once; several texts or actions go in a list")
		default:
			f[name] = value
		}
	}
	return f, nil
}

func (f fields) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return f[name].Exists() })
}

// allowOnly returns an error for any key but these, since a misspelt expectation would never fail.
func (f fields) allowOnly(known ...string) error {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if !slices.Contains(known, name) {
			return problem.Usage("the key %q is not known here", name).WithFix("use %s", strings.Join(known, ", "))
		}
	}
	return nil
}

// requireTexts returns an error if one of these keys has a value that is neither a text nor a number.
func (f fields) requireTexts(names ...string) error {
	for _, name := range names {
		if f.has(name) && !isText(f[name]) {
			return problem.Usage("%q is %s", name, f[name].Raw).WithFix("make it a text")
		}
	}
	return nil
}

func (f fields) text(name string) string { return textOf(f[name]) }

// expected returns the texts under "expect", which holds one or a list.
func (f fields) expected() ([]string, error) {
	if !f.has("expect") {
		return nil, nil
	}
	var all []string
	for _, value := range f["expect"].Array() {
		if isText(value) && strings.TrimSpace(textOf(value)) != "" {
			all = append(all, textOf(value))
		}
	}
	if all == nil || len(all) < len(f["expect"].Array()) {
		return nil, problem.Usage(`"expect" is %s`, f["expect"].Raw).
			WithFix("make it a text that is not empty, or a list of them")
	}
	return all, nil
}

func isText(value gjson.Result) bool { return value.Type == gjson.String || value.Type == gjson.Number }

// textOf returns a value as text. A number stays as it was written, such as 1.50.
func textOf(value gjson.Result) string {
	if value.Type == gjson.String {
		return value.Str
	}
	return value.Raw
}

func numbered(noun string, index int) string { return noun + " " + strconv.Itoa(index+1) }
