package plan

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/problem"
	"github.com/ralph-box/ralph-box/internal/text"
)

// Example is the smallest plan, for error messages.
const Example = `{"features": [{"id": "001", "description": "Say what to build", "passes": false}]}`

// Parse reads a plan: a JSON object with a "features" list, or the list
// alone. A plan without features is an error, never a finished plan.
func Parse(data []byte) (*Plan, error) {
	source, encoding := text.Decode(data)
	return parse(source, encoding)
}

func parse(source string, encoding text.Encoding) (*Plan, error) {
	if strings.TrimSpace(source) == "" {
		return nil, problem.Usage("the file is empty").WithFix("describe the work in it, as in %s", Example)
	}
	if err := checkSyntax(source); err != nil {
		return nil, err
	}
	list := gjson.Parse(source)
	if list.IsObject() {
		list = field(list, "features")
	}
	if !list.IsArray() {
		return nil, problem.Usage(`there is no "features" list`).WithFix("give the file this shape: %s", Example)
	}

	p := &Plan{source: source, encoding: encoding}
	var err error
	list.ForEach(func(_, item gjson.Result) bool {
		var f Feature
		f, err = parseFeature(item, len(p.Features)+1)
		p.Features = append(p.Features, f)
		p.spans = append(p.spans, span{item.Index, item.Index + len(item.Raw)})
		return err == nil
	})
	if err != nil {
		return nil, err
	}
	if len(p.Features) == 0 {
		return nil, problem.Usage("there are no features").WithFix("add at least one, as in %s", Example)
	}
	return p, nil
}

func checkSyntax(source string) error {
	var raw json.RawMessage
	err := json.Unmarshal([]byte(source), &raw)
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	if !ok {
		return err
	}
	before := source[:max(syntax.Offset-1, 0)]
	line := strings.Count(before, "\n") + 1
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	return problem.Usage("line %d, column %d: %v", line, column, syntax).
		WithFix("correct the JSON there; it takes no comments and no comma after a last item")
}

func parseFeature(item gjson.Result, position int) (Feature, error) {
	if !item.IsObject() {
		return Feature{}, problem.Usage("feature %d is not an object", position).WithFix("write it as in %s", Example)
	}
	id := text.Line(scalar(field(item, "id")), 100)
	criteria := field(item, "acceptance_criteria")
	f := Feature{
		Position:        position,
		ID:              cmp.Or(id, strconv.Itoa(position)),
		Unnamed:         id == "",
		Type:            cmp.Or(strings.ToLower(scalar(field(item, "type"))), "feature"),
		Category:        scalar(field(item, "category")),
		Description:     scalar(field(item, "description")),
		Steps:           values(field(item, "steps")),
		Criteria:        values(criteria),
		DependsOn:       values(field(item, "depends_on")),
		AllowChanges:    values(field(item, "allow_changes")),
		Priority:        strings.ToLower(scalar(field(item, "priority"))),
		IterationsTaken: int(field(item, "iterations_taken").Int()),
	}
	if criteria.IsObject() {
		f.Criteria = nil
	}
	for _, holder := range []gjson.Result{item, criteria} {
		f.ManualChecks = append(f.ManualChecks, values(field(holder, "manual_checks"))...)
		for _, key := range []string{"test_files", "unit_tests", "e2e_tests"} {
			for _, name := range values(field(holder, key)) {
				if !slices.Contains(f.TestFiles, name) {
					f.TestFiles = append(f.TestFiles, name)
				}
			}
		}
	}
	f.Criteria = append(f.Criteria, f.ManualChecks...)
	if reason := field(item, "blocked_reason"); reason.Type != gjson.False {
		f.BlockedReason = scalar(reason)
	}
	if f.Description == "" {
		return f, problem.Usage(`feature %s has no "description"`, f.ID).WithFix("say in it what is to be built")
	}
	if allowed := field(item, "allow_changes"); allowed.IsBool() || allowed.IsObject() {
		return f, problem.Usage(`feature %s has "allow_changes": %s`, f.ID, text.Line(allowed.Raw, 40)).
			WithFix(`make it a list of paths, such as ["package.json", "test/"]`)
	}
	done, doneErr := truth(f, item, "passes", false)
	proof, proofErr := truth(f, item, "regression_test", true)
	f.Done, f.NoRegressionTest = done, !proof
	return f, cmp.Or(doneErr, proofErr)
}

func truth(f Feature, item gjson.Result, key string, absent bool) (bool, error) {
	switch value := field(item, key); strings.ToLower(scalar(value)) {
	case "true", "yes", "1":
		return true, nil
	case "false", "no", "0":
		return false, nil
	case "":
		return absent, nil
	default:
		return false, problem.Usage(`feature %s has %q: %s`, f.ID, key, text.Line(value.Raw, 40)).WithFix("make it true or false")
	}
}

// field looks a key up in any letter case. Of repeated keys the last counts,
// as it does for most JSON readers.
func field(object gjson.Result, name string) gjson.Result {
	var found gjson.Result
	object.ForEach(func(key, value gjson.Result) bool {
		if strings.EqualFold(strings.TrimSpace(key.Str), name) {
			found = value
		}
		return true
	})
	return found
}

// scalar makes a value valid UTF-8, so that it is the same after a trip
// through JSON.
func scalar(value gjson.Result) string {
	return strings.TrimSpace(strings.ToValidUTF8(value.String(), "\uFFFD"))
}

// values reads a list, or a single value as a list of one.
func values(list gjson.Result) []string {
	var all []string
	for _, item := range list.Array() {
		if value := scalar(item); value != "" {
			all = append(all, value)
		}
	}
	return all
}
