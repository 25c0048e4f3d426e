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

// observe has an observer carry out prose, and a judge weigh what that recorded.
func (e *Examiner) observe(ctx context.Context, r *recorder, t trial) (evidence.Finding, error) {
	needs := needsOf(t.Case)
	box := &toolbox{ctx: ctx, secrets: e.secrets, recorder: r}
	if needs.Browser && e.has.Browser && e.has.Server {
		box.tools = slices.Clone(browserTools)
	}
	if needs.Server && e.has.Server {
		box.tools = append(box.tools, httpTool)
	}
	if commands := e.commandsFor(t.Text); needs.Commands && e.has.Commands && commands != nil {
		box.tools, box.commands = append(box.tools, runTool), commands
	}
	words, tried := e.secrets.hide(t.Text), e.secrets.hide(strings.Join(inputsOf(t.tried), "\n"))
	err := e.bench.Observe(ctx, observerPrompt(words, t.Kind(), box, tried), box)
	if err = cmp.Or(box.close(), err); err != nil {
		return evidence.Finding{}, err
	}

	var shown strings.Builder
	var png []byte
	for _, item := range r.items {
		if status := statusOf(item); isDeploying(status) && !strings.Contains(t.Text, strconv.Itoa(status)) {
			return evidence.Finding{}, errDeploying
		}
		if fits(item, t.Kind()) {
			shown.WriteString(e.secrets.shown(item))
			if item.Page != nil && item.Page.PNG != nil {
				png = item.Page.PNG
			}
		}
	}
	switch known := inputsOf(t.tried); {
	case shown.Len() == 0:
		return found(evidence.NotRun, "the observer gathered no evidence of the kind that the criterion needs"), nil
	case t.tried != nil && !slices.ContainsFunc(inputsOf(r.items), func(input string) bool { return !slices.Contains(known, input) }):
		return found(evidence.NotRun, "the observer tried no other input"), nil
	}
	return e.judge(ctx, judgePrompt(words, shown.String(), png != nil, t.tried != nil), t.Text, png)
}

func fits(item evidence.Item, kind criterion.Kind) bool {
	switch {
	case item.Page != nil: // the blank page of a new visit is not the product's
		return (kind == criterion.UI || kind == criterion.Unknown) && (item.Page.Status != 0 || item.Page.Step.Open != "")
	case item.Exchange != nil:
		return kind == criterion.API || kind == criterion.Unknown
	}
	return kind == criterion.CLI || kind == criterion.Unknown
}

// inputsOf returns what was done to the product, without what it answered.
func inputsOf(items []evidence.Item) (inputs []string) {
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
