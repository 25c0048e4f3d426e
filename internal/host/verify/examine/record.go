package examine

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/lazy"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/shared/evidence"
)

// These limit how many bytes of a text are kept.
const (
	maxOutput = 6000
	maxInput  = 2000
	maxReason = 1500
)

// A recorder performs actions on the product and records them, and is the only source of evidence. Its
// items are complete, for code to judge. They must go through secrets.sanitize before anyone else sees
// them.
type recorder struct {
	env   Environment
	items []evidence.Item
}

func (r *recorder) add(item evidence.Item) {
	item.Time = time.Now().UTC()
	r.items = append(r.items, item)
}

func (r *recorder) browse(ctx context.Context, step evidence.Step) (evidence.Page, error) {
	page, err := r.env.Browse(ctx, step)
	kind := evidence.DOM
	if step.Screenshot {
		kind = evidence.Screenshot
	} else if step.Click != "" || step.Fill != "" || step.Press != "" {
		kind = evidence.Interaction
	}
	page.Step = step
	r.add(evidence.Item{Kind: kind, Page: &page})
	return page, err
}

func (r *recorder) request(ctx context.Context, request evidence.Request) (evidence.Exchange, error) {
	exchange, err := r.env.Request(ctx, request)
	r.add(evidence.Item{Kind: evidence.HTTP, Exchange: &exchange})
	return exchange, err
}

func (r *recorder) run(ctx context.Context, command, stdin string) (evidence.Run, error) {
	run, err := r.env.Run(ctx, command, stdin)
	r.add(evidence.Item{Kind: evidence.Command, Run: &run})
	return run, err
}

func statusOf(item evidence.Item) int {
	switch {
	case item.Page != nil:
		return item.Page.Status
	case item.Exchange != nil:
		return item.Exchange.Status
	}
	return 0
}

// sanitize returns a copy of an item that is bounded and holds no secret. It hides secrets before it cuts a
// text, or the cut could leave half of one.
func (s secrets) sanitize(item evidence.Item) evidence.Item {
	bound := func(limit int, texts ...*string) {
		for _, t := range texts {
			*t = text.Clean(s.hide(*t))
			if len(*t) > limit {
				*t = text.TrimMiddle(*t, limit)
			}
		}
	}
	headers := func(all map[string]string) map[string]string {
		few := map[string]string{}
		room := maxInput
		for _, name := range slices.Sorted(maps.Keys(all)) {
			value := s.line(all[name], 300)
			room -= len(name) + len(value)
			if room >= 0 && !isCredential.MatchString(name) {
				few[name] = value
			}
		}
		return few
	}
	switch {
	case item.Page != nil:
		p := *item.Page
		bound(maxInput, &p.Step.Open, &p.Step.Click, &p.Step.Fill, &p.Step.Value, &p.Step.Press)
		bound(maxInput, &p.Failure, &p.URL, &p.Title)
		bound(maxOutput, &p.Text, &p.Tree)
		item.Page = &p
	case item.Exchange != nil:
		x := *item.Exchange
		bound(maxInput, &x.Request.Method, &x.Request.Path, &x.Request.Body, &x.Failure)
		bound(maxOutput, &x.Body)
		x.Request.Headers = headers(x.Request.Headers)
		x.Headers = headers(x.Headers)
		item.Exchange = &x
	case item.Run != nil:
		r := *item.Run
		bound(maxInput, &r.Command, &r.Stdin)
		bound(maxOutput, &r.Stdout, &r.Stderr)
		item.Run = &r
	}
	return item
}

var isCredential = lazy.Regexp(`(?i)cookie|authorization`)

// jsonLine returns a sanitized item as one line of JSON, which is how a model reads it.
func (s secrets) jsonLine(item evidence.Item) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s.sanitize(item)) // it holds only texts and numbers
	return out.String()
}
