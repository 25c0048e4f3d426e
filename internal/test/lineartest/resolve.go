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

// field returns the field that a request asks for. The request is known only if the schema has its selection, and the
// variables that it declares, uses and gives are the same.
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
	sameVariables := strings.Count(declared, "$") == n && strings.Count(selection, "$") == n
	return match[4], sameVariables && slices.Contains(selections, match[1]+" "+selection)
}

// resolve carries out a known request, and returns the body of the reply.
func (s *Server) resolve(field string, v map[string]string) string {
	const success = `{"success": true}`
	var result string
	target := s.find(v["issue"])
	switch field {
	case "issue":
		target = s.find(v["id"])
		if target.id == "" {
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
		s.posted[v["id"]] = true
		target.comments = append(target.comments, v["body"])
		result = success
	case "issueAddLabel":
		i := slices.IndexFunc(s.labels, func(l label) bool {
			return l.id == v["id"] && !l.group && (l.team == "" || l.team == target.team)
		})
		if i < 0 || target.id == "" {
			return invalid("The label cannot be applied to the issue")
		}
		result = success
		if !slices.Contains(target.labels, s.labels[i].name) {
			target.labels = append(target.labels, s.labels[i].name)
		}
	}
	return fmt.Sprintf(`{"data": {%q: %s}}`, field, result)
}

// find returns the issue with an id or an identifier such as ENG-123. For a missing one it returns an empty issue.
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
	const body = `{"data": null, "errors": [{"message": %q, "extensions": {"type": %q, "code": %q}}]}`
	return fmt.Sprintf(body, message, kind, code)
}
