package criterion

import (
	"cmp"
	"maps"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

var placeholder = lazy.Regexp(`\{[\w-]+\}`)

// A template is a check before its variants are applied.
type template struct {
	fields
	names map[string]bool // of the placeholders that some variant fills; other braces are just text
}

// expand reads a check, with a case for each of its variants.
func expand(written gjson.Result) (c Criterion, err error) {
	f, err := fieldsOf(written)
	if err != nil {
		return c, err
	}
	variants, perturbed := f["variants"].Array(), f["perturbed"]
	delete(f, "variants")
	delete(f, "perturbed")
	t := template{f, map[string]bool{}}
	for _, variant := range append([]gjson.Result{perturbed}, variants...) {
		for name := range variant.Map() {
			for _, value := range f {
				if strings.Contains(value.Raw, "{"+name+"}") {
					t.names[name] = true
				}
			}
		}
	}

	// A check that is whole without its variants is a case too.
	var first []gjson.Result
	switch own, err := t.with(); {
	case len(variants) == 0 && err != nil:
		return c, err
	case err == nil && (len(variants) == 0 || !own.IsProse()):
		c.Cases = []Case{own}
	default:
		first = variants[:1:1]
	}
	for i, variant := range variants {
		one, err := t.with(variant)
		if err != nil {
			return c, within(numbered("variant", i), err)
		}
		c.Cases = append(c.Cases, one)
	}
	if c.Unperturbed = perturbed.Type == gjson.False; perturbed.Exists() && !c.Unperturbed {
		other, err := t.with(append(first, perturbed)...)
		if err != nil {
			return c, within("perturbed", err)
		}
		c.Perturbed = &other
	}

	words := make([]string, len(c.Cases))
	for i, one := range c.Cases {
		words[i] = one.String()
	}
	if c.Text = strings.Join(words, "; "); f.has("description") && !c.Cases[0].IsProse() {
		c.Text = f.text("description") + ": " + c.Text
	}
	c.Text = text.Line(c.Text, 2000)
	return c, nil
}

// with applies variants, of which the later win.
func (t template) with(variants ...gjson.Result) (Case, error) {
	f, values, remark := maps.Clone(t.fields), map[string]gjson.Result{}, ""
	for _, variant := range variants {
		if isText(variant) && f.has("text") {
			remark = " (for " + textOf(variant) + ")"
			continue
		}
		if !variant.IsObject() {
			return Case{}, problem.Usage("%s is not an object", variant.Raw).WithFix(`write it as {"name": "value"}`)
		}
		for name, value := range variant.ForEach {
			if t.names[name.Str] {
				values[name.Str] = value
			} else if !strings.HasPrefix(name.Str, "_") {
				f[usualName(name.Str)] = value
			}
		}
	}
	for name := range t.names {
		if !values[name].Exists() {
			return Case{}, problem.Usage("{%s} has no value", name).WithFix("give it one in each of the variants")
		}
	}
	for name, value := range f {
		f[name] = gjson.Parse(filled(value, values))
	}
	c, err := f.read()
	c.Text += remark
	return c, err
}

// filled returns JSON with its placeholders replaced. One that is a whole text
// takes its value's type, so that it can stand for a number.
func filled(value gjson.Result, values map[string]gjson.Result) string {
	inText := func(s string) string {
		return string(gjson.AppendJSONString(nil, placeholder.ReplaceAllStringFunc(s, func(name string) string {
			if value, ok := values[strings.Trim(name, "{}")]; ok {
				return textOf(value)
			}
			return name
		})))
	}
	var parts []string
	switch {
	case value.IsArray():
		for _, item := range value.Array() {
			parts = append(parts, filled(item, values))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case value.IsObject():
		for key, member := range value.ForEach {
			parts = append(parts, inText(key.Str)+":"+filled(member, values))
		}
		return "{" + strings.Join(parts, ",") + "}"
	case value.Type != gjson.String:
		return value.Raw
	case placeholder.FindString(value.Str) == value.Str:
		return cmp.Or(values[strings.Trim(value.Str, "{}")].Raw, inText(value.Str))
	}
	return inText(value.Str)
}
