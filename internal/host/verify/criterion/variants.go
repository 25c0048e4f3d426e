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

// newTemplate finds the placeholders in a check's fields for which one of the variants has a value.
func newTemplate(f fields, variants []gjson.Result) template {
	t := template{fields: f, names: map[string]bool{}}
	for _, variant := range variants {
		for name := range variant.Map() {
			for _, value := range f {
				if strings.Contains(value.Raw, "{"+name+"}") {
					t.names[name] = true
				}
			}
		}
	}
	return t
}

// expand reads a check, with a case for each of its variants.
func expand(written gjson.Result) (Criterion, error) {
	var c Criterion
	f, err := fieldsOf(written)
	if err != nil {
		return c, err
	}
	variants := f["variants"].Array()
	perturbed := f["perturbed"]
	delete(f, "variants")
	delete(f, "perturbed")
	t := newTemplate(f, append([]gjson.Result{perturbed}, variants...))

	var first []gjson.Result // the variant that makes the first case, if one does; "perturbed" builds on it
	own, err := t.apply()
	switch {
	case len(variants) == 0 && err != nil:
		return c, err
	case err == nil && (len(variants) == 0 || !own.IsProse()):
		// A check that is complete without its variants is a case too.
		c.Cases = []Case{own}
	default:
		first = variants[:1:1]
	}
	for i, variant := range variants {
		one, err := t.apply(variant)
		if err != nil {
			return c, within(numbered("variant", i), err)
		}
		c.Cases = append(c.Cases, one)
	}
	c.Unperturbed = perturbed.Type == gjson.False
	if perturbed.Exists() && !c.Unperturbed {
		other, err := t.apply(append(first, perturbed)...)
		if err != nil {
			return c, within("perturbed", err)
		}
		c.Perturbed = &other
	}

	words := make([]string, len(c.Cases))
	for i, one := range c.Cases {
		words[i] = one.String()
	}
	c.Text = strings.Join(words, "; ")
	if f.has("description") && !c.Cases[0].IsProse() {
		c.Text = f.text("description") + ": " + c.Text
	}
	c.Text = text.Line(c.Text, 2000)
	return c, nil
}

// apply applies variants to the template and reads the result. A later variant overrides an earlier one.
func (t template) apply(variants ...gjson.Result) (Case, error) {
	f := maps.Clone(t.fields)
	values := map[string]gjson.Result{}
	remark := ""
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
		f[name] = gjson.Parse(fillPlaceholders(value, values))
	}
	c, err := f.read()
	c.Text += remark
	return c, err
}

// fillPlaceholders returns JSON with its placeholders replaced. A placeholder that is a whole string takes the type
// of its value, so that it can stand for a number.
func fillPlaceholders(value gjson.Result, values map[string]gjson.Result) string {
	inText := func(s string) string {
		replaced := placeholder.ReplaceAllStringFunc(s, func(name string) string {
			if value, ok := values[strings.Trim(name, "{}")]; ok {
				return textOf(value)
			}
			return name
		})
		return string(gjson.AppendJSONString(nil, replaced))
	}
	var parts []string
	switch {
	case value.IsArray():
		for _, item := range value.Array() {
			parts = append(parts, fillPlaceholders(item, values))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case value.IsObject():
		for key, member := range value.ForEach {
			parts = append(parts, inText(key.Str)+":"+fillPlaceholders(member, values))
		}
		return "{" + strings.Join(parts, ",") + "}"
	case value.Type != gjson.String:
		return value.Raw
	case placeholder.FindString(value.Str) == value.Str:
		return cmp.Or(values[strings.Trim(value.Str, "{}")].Raw, inText(value.Str))
	}
	return inText(value.Str)
}
