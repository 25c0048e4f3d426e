package probe

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/accessibility"

	"github.com/ralph-box/ralph-box/internal/base/text"
)

var (
	// silentRoles say nothing that their children do not.
	silentRoles = []string{
		"", "none", "generic", "paragraph", "rowgroup", "strong", "emphasis", "RootWebArea", "LabelText",
		"InlineTextBox", "LineBreak", "ListMarker", "MenuListPopup", "LayoutTable", "LayoutTableRow", "LayoutTableCell",
	}
	// fieldRoles have a value, which their children only repeat.
	fieldRoles  = []string{"textbox", "searchbox", "spinbutton", "Date", "DateTime", "InputTime"}
	shownStates = []accessibility.PropertyName{
		"checked", "pressed", "selected", "expanded", "disabled", "required", "invalid",
	}
)

// outline writes an accessibility tree with a line for each node that tells something.
func outline(nodes []*accessibility.Node, visibleText string) string {
	if len(nodes) == 0 {
		return ""
	}
	unwritten := map[accessibility.NodeID]*accessibility.Node{}
	for _, node := range nodes {
		unwritten[node.NodeID] = node
	}
	visible := normalize(visibleText)
	var out strings.Builder
	var write func(id accessibility.NodeID, indent, parentName string)
	write = func(id accessibility.NodeID, indent, parentName string) {
		node := unwritten[id]
		if node == nil || out.Len() > maxText {
			return
		}
		delete(unwritten, id)
		role, name := valueOf(node.Role), valueOf(node.Name)
		// Chromium keeps text that is transparent or off the page. Only a control or
		// a picture may have a name that is not there to be seen.
		if role != "image" && property(node, "focusable") != "true" && !strings.Contains(visible, normalize(name)) {
			name = ""
		}
		if role == "StaticText" {
			if !strings.Contains(parentName, name) {
				fmt.Fprintf(&out, "%stext %q\n", indent, name)
			}
			return
		}
		if !node.Ignored && !slices.Contains(silentRoles, role) {
			fmt.Fprintln(&out, indent+describe(node, role, name))
			indent += "  "
			parentName = name
		}
		if !slices.Contains(fieldRoles, role) {
			for _, child := range node.ChildIDs {
				write(child, indent, parentName)
			}
		}
	}
	write(nodes[0].NodeID, "", "")
	return text.Head(strings.TrimSuffix(out.String(), "\n"), maxText)
}

func describe(node *accessibility.Node, role, name string) string {
	words := []string{role}
	if name != "" {
		words = append(words, strconv.Quote(name))
	}
	// Chromium gives a password as bullets, which still tell its length.
	if value := valueOf(node.Value); strings.Trim(value, "•") != "" {
		words = append(words, "value="+strconv.Quote(value))
	} else if value != "" {
		words = append(words, "value="+withheld)
	}
	for _, state := range shownStates {
		switch value := property(node, state); {
		case value == "true":
			words = append(words, string(state))
		case value == "mixed", value == "false" && state == "checked":
			words = append(words, string(state)+"="+value)
		}
	}
	return strings.Join(words, " ")
}

func property(node *accessibility.Node, name accessibility.PropertyName) string {
	for _, p := range node.Properties {
		if p.Name == name {
			return valueOf(p.Value)
		}
	}
	return ""
}

func valueOf(v *accessibility.Value) string {
	if v == nil {
		return ""
	}
	s := string(v.Value) // a number or a truth value reads well as it is
	_ = json.Unmarshal(v.Value, &s)
	return strings.TrimSpace(text.Clean(s))
}

// normalize removes from a text what styles can change: its case and its spaces.
func normalize(s string) string {
	return strings.ToLower(strings.Join(strings.Fields(s), ""))
}
