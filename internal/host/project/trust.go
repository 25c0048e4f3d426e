package project

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
)

// TrustRequests lists all that the project asks for beyond the box: some of its settings, and its Dockerfile.
func TrustRequests(o command.Options) []string {
	requests := slices.Clone(o.Config.Requests)
	for _, name := range slices.Sorted(maps.Keys(o.Dockerfile)) {
		content := o.Dockerfile[name]
		if name == "Dockerfile" {
			requests = append(requests, ".ralph/Dockerfile:\n"+text.Indent(string(content), "  "))
			continue
		}
		sum := sha256.Sum256(content)
		requests = append(requests, fmt.Sprintf(".ralph/%s: in the build's context, with SHA-256 %x", name, sum))
	}
	return requests
}

// IsTrusted reports whether the user has approved all that the project asks for.
func IsTrusted(o command.Options) bool { return o.State.Trusts(TrustRequests(o)) }

// Trust records that the user approves all that the project asks for, and with andWorkflow what its CI does.
func Trust(o command.Options, andWorkflow bool) error {
	requests := TrustRequests(o)
	if ofWorkflow := o.Config.Workflow.Requests(); andWorkflow || o.State.Trusts(ofWorkflow) {
		requests = append(requests, ofWorkflow...)
	}
	return o.State.Trust(requests)
}

// AllRequests is TrustRequests with those of the workflow, without which a command can go on.
func AllRequests(o command.Options) []string {
	return append(TrustRequests(o), o.Config.Workflow.Requests()...)
}

// RequireTrust returns an error unless the project is trusted. If granted is set, it records that it is, and its
// workflow too.
func RequireTrust(o command.Options, granted bool) error {
	if granted && !o.State.Trusts(AllRequests(o)) {
		return Trust(o, true)
	}
	requests := TrustRequests(o)
	if o.State.Trusts(requests) {
		return nil
	}
	// The error has only the names, because a value may be a secret.
	names := make([]string, len(requests))
	for i, request := range requests {
		names[i], _, _ = strings.Cut(request, ":")
	}
	const format = "this project asks for settings that reach beyond the box, and is not trusted: %s"
	return problem.Usage(format, text.List(names)).
		WithFix("read them in .ralph/, then run `ralph-box trust` or pass --trust")
}
