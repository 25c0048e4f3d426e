package linear

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/shared/plan"
)

// maxCandidates is low because each costs a request.
const maxCandidates = 4

// identifier matches the id of an issue, such as ENG-123.
const identifier = `([A-Z][A-Z0-9]{0,6}-[1-9][0-9]{0,6})\b`

var (
	asField = lazy.Regexp(`(?i)^(?:https://linear\.app/[^/]+/issue/)?` + identifier)
	inProse = lazy.Regexp(`\b` + identifier)
	// In a branch's name an id counts only at the start of a part, where Linear's own branch names have it. The rest
	// is words, which may well end in a number.
	inBranch = lazy.Regexp(`(?i)(?:^|/)` + identifier)
)

// notTeams are words that often stand before a dash and a number without being a team, as in UTF-8.
var notTeams = strings.Fields("AES CRC CVE CWE ECMA GPT HTTP IEEE ISO LATIN PEP RFC RSA SHA TLS UTF " +
	"BOX PHASE RELEASE STEP TASK")

// NamedIssue returns the id in the feature's issue field, or "" if that names no Linear issue.
func NamedIssue(f plan.Feature) string {
	if match := asField.FindStringSubmatch(f.Issue); match != nil {
		return strings.ToUpper(match[1])
	}
	return ""
}

// Candidates lists the issues that a feature may belong to, the likeliest first.
func Candidates(f plan.Feature, branch string) []string {
	var found []string
	if named := NamedIssue(f); named != "" {
		found = append(found, named)
	}
	fromText := inProse.FindAllStringSubmatch(f.ID+" "+f.Description, -1)
	// An underscore ends an id in a branch's name, but \b takes it for a letter.
	fromBranch := inBranch.FindAllStringSubmatch(strings.ReplaceAll(branch, "_", "."), -1)
	for _, match := range slices.Concat(fromText, fromBranch) {
		id := strings.ToUpper(match[1])
		if team, _, _ := strings.Cut(id, "-"); !slices.Contains(notTeams, team) && !slices.Contains(found, id) {
			found = append(found, id)
		}
	}
	return found[:min(len(found), maxCandidates)]
}
