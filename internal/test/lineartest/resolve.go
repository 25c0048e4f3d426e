package lineartest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"
)

type request struct {
	Query     string
	Variables map[string]string
}

// selections are all that the server knows of the schema.
var selections = []string{
	`query issue(id: $id) { id team { id } }`,
	`query comment(id: $id) { id }`,
	`query issueLabels(first: 250, filter: {name: {eqIgnoreCase: $name}}) { nodes { id isGroup team { id } } }`,
	`mutation commentCreate(input: {id: $id, issueId: $issue, body: $body}) { success }`,
	`mutation issueAddLabel(id: $issue, labelId: $id) { success }`,
}

var operation = regexp.MustCompile(`^(query|mutation) \w+\(([^)]*)\) \{ ((\w+)\(.*) \}$`)

// field also checks that the variables declared, used and given are the same.
func (q request) field() (name string, known bool) {
	match := operation.FindStringSubmatch(q.Query)
	if match == nil {
		return "", false
	}
	declared, selection := match[2], match[3]
	for name := range q.Variables {
		if !strings.Contains(declared, "$"+name+": String!") || !strings.Contains(selection, "$"+name) {
			return "", false
		}
	}
	n := len(q.Variables)
	return match[4], slices.Contains(selections, match[1]+" "+selection) && strings.Count(declared, "$") == n && strings.Count(selection, "$") == n
}

func (s *Server) resolve(field string, v map[string]string) string {
	var result string
	switch target := s.find(v["issue"]); field {
	case "issue":
		if target = s.find(v["id"]); target.id == "" {
			return invalid("Entity not found: Issue")
		}
		result = fmt.Sprintf(`{"id": %q, "team": %s}`, target.id, team(target.team))
	case "comment":
		if !s.posted[v["id"]] {
			return invalid("Entity not found: Comment")
		}
		result = fmt.Sprintf(`{"id": %q}`, v["id"])
	case "issueLabels":
		var nodes []string
		for _, l := range s.labels {
			if strings.EqualFold(l.name, v["name"]) {
				nodes = append(nodes, fmt.Sprintf(`{"id": %q, "isGroup": %t, "team": %s}`, l.id, l.group, team(l.team)))
			}
		}
		result = `{"nodes": [` + strings.Join(nodes, ", ") + `]}`
	case "commentCreate":
		if id, err := uuid.Parse(v["id"]); err != nil || id.Version() != 4 || s.posted[v["id"]] || target.id == "" {
			return invalid("The comment's id or issue is not valid")
		}
		s.posted[v["id"]], target.comments, result = true, append(target.comments, v["body"]), `{"success": true}`
	case "issueAddLabel":
		i := slices.IndexFunc(s.labels, func(l label) bool { return l.id == v["id"] && !l.group && (l.team == "" || l.team == target.team) })
		if i < 0 || target.id == "" {
			return invalid("The label cannot be applied to the issue")
		}
		if result = `{"success": true}`; !slices.Contains(target.labels, s.labels[i].name) {
			target.labels = append(target.labels, s.labels[i].name)
		}
	}
	return fmt.Sprintf(`{"data": {%q: %s}}`, field, result)
}

// find takes either kind of id. An issue that is missing has none.
func (s *Server) find(id string) *issue {
	for _, i := range s.issues {
		if i.id == id || i.identifier == id {
			return i
		}
	}
	return &issue{}
}

func team(key string) string {
	if key == "" {
		return "null"
	}
	return fmt.Sprintf(`{"id": "team.%s"}`, key)
}

func invalid(message string) string { return failure(message, "invalid input", "INPUT_ERROR") }

func failure(message, kind, code string) string {
	return fmt.Sprintf(`{"data": null, "errors": [{"message": %q, "extensions": {"type": %q, "code": %q}}]}`, message, kind, code)
}
