package plan

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// defaultTag is the tag that Task Master uses unless it is told another.
const defaultTag = "master"

// currentTag returns the tag that Task Master's files beside the plan name, or "".
func (at Place) currentTag() string {
	if path.Base(at.beside("..")) != ".taskmaster" {
		return ""
	}
	return cmp.Or(
		at.settings(at.beside("../state.json")).member("currenttag").textOrEmpty(),
		at.settings(at.beside("../config.json")).member("global").member("defaulttag").textOrEmpty(),
	)
}

// chooseTag returns the member of a Task Master file that is the plan, or nil if the file has no tags. Each tag is a
// plan of its own, with ids that the others use too.
func chooseTag(p *Plan, root *node) (*node, error) {
	var tags []*node
	var names []string
	for _, m := range root.children {
		if root.kind == objectKind && m.kind == objectKind && m.member("tasks") != nil {
			tags = append(tags, m)
			names = append(names, m.key)
		}
	}
	wanted := cmp.Or(p.reading.Tag, defaultTag)
	i := slices.Index(names, wanted)
	if i < 0 {
		i = slices.IndexFunc(names, func(name string) bool { return normalize(name) == normalize(wanted) })
	}
	switch {
	case i < 0 && len(tags) > 0 && p.reading.Tag != "":
		return nil, problem.Usage("Task Master's current tag is %q, and the file has only %s",
			wanted, text.List(names)).
			WithFix("choose one with `task-master use-tag NAME`")
	case i < 0:
		return nil, nil
	case len(tags) > 1:
		p.choices = append(p.choices, fmt.Sprintf("the features are those of the tag %q; "+
			"`task-master use-tag` chooses another", text.Line(names[i], 60)))
	}
	return tags[i], nil
}
