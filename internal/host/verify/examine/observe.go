package examine

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-box/ralph-box/internal/host/verify/criterion"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
)

// observe checks a prose criterion: an observer carries it out, and a judge decides from what was
// recorded.
func (e *Examiner) observe(ctx context.Context, r *recorder, t trial) (evidence.Finding, error) {
	needs := needsOf(t.Case)
	server := &toolServer{ctx: ctx, secrets: e.secrets, recorder: r}
	if needs.Browser && e.has.Browser && e.has.Server {
		server.tools = slices.Clone(browserTools)
	}
	if needs.Server && e.has.Server {
		server.tools = append(server.tools, httpTool)
	}
	if commands := e.commandsFor(t.Text); needs.Commands && e.has.Commands && commands != nil {
		server.tools = append(server.tools, runTool)
		server.commands = commands
	}
	known := inputsOf(t.tried)
	words := e.secrets.hide(t.Text)
	prompt := observerPrompt(words, t.Kind(), server, e.secrets.hide(strings.Join(known, "\n")))
	observerErr := e.env.Observe(ctx, prompt, server)
	toolErr := server.close()
	if err := cmp.Or(toolErr, observerErr); err != nil {
		return evidence.Finding{}, err
	}

	var shown strings.Builder
	var png []byte
	for _, item := range r.items {
		if status := statusOf(item); isDeploying(status) && !strings.Contains(t.Text, strconv.Itoa(status)) {
			return evidence.Finding{}, errDeploying
		}
		if countsFor(item, t.Kind()) {
			shown.WriteString(e.secrets.jsonLine(item))
			if item.Page != nil && item.Page.PNG != nil {
				png = item.Page.PNG
			}
		}
	}
	isNew := func(input string) bool { return !slices.Contains(known, input) }
	switch {
	case shown.Len() == 0:
		return finding(evidence.NotRun, "the observer gathered no evidence of the kind that the criterion needs"), nil
	case t.tried != nil && !slices.ContainsFunc(inputsOf(r.items), isNew):
		return finding(evidence.NotRun, "the observer tried no other input"), nil
	}
	return e.judge(ctx, judgePrompt(words, shown.String(), png != nil, t.tried != nil), t.Text, png)
}

// countsFor reports whether an item is the kind of evidence that counts for a kind of criterion.
func countsFor(item evidence.Item, kind criterion.Kind) bool {
	switch {
	case item.Page != nil:
		isBlank := item.Page.Status == 0 && item.Page.Step.Open == "" // a new visit's page, which is not the product's
		return (kind == criterion.UI || kind == criterion.Unknown) && !isBlank
	case item.Exchange != nil:
		return kind == criterion.API || kind == criterion.Unknown
	}
	return kind == criterion.CLI || kind == criterion.Unknown
}

// inputsOf returns what was done to the product, without what it answered.
func inputsOf(items []evidence.Item) []string {
	var inputs []string
	for _, item := range items {
		var input string
		switch {
		case item.Page != nil:
			input = criterion.Action(item.Page.Step)
		case item.Exchange != nil:
			request := item.Exchange.Request
			input = request.Method + " " + request.Path + " " + request.Body
		case item.Run.Stdin != "":
			input = item.Run.Command + ", given " + strconv.Quote(item.Run.Stdin)
		default:
			input = item.Run.Command
		}
		if input != "" {
			inputs = append(inputs, strings.TrimSpace(input))
		}
	}
	return inputs
}
