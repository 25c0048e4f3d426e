package hooks

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/ralph-box/ralph-box/internal/host/memory"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

const (
	// memoryBudget is how many tokens of memory a session starts with.
	memoryBudget = 1000
	// compacted is the source of a session that goes on from a summary.
	compacted = "compact"
)

// direct has a transport of its own, and so no proxy.
var direct = http.Client{Transport: &http.Transport{}, Timeout: 10 * time.Second}

// A box is the loop, which has all the settings. None come from this process's
// environment, since a project's .claude/settings.json can set that.
type box struct {
	call *call
	url  string
}

func (c *call) joinBox(ctx context.Context, url string) (err error) {
	if c.HookSettings, err = ask[link.HookSettings](ctx, http.MethodGet, url+link.HookSettingsPath); err == nil {
		c.backend = box{c, url}
	}
	return err
}

func send(ctx context.Context, method, url string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := direct.Do(request)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		response.Body.Close()
		return nil, fmt.Errorf("the loop answered %s", response.Status)
	}
	return response, err
}

func ask[Reply link.HookSettings | link.Nudge](ctx context.Context, method, url string) (reply Reply, err error) {
	response, err := send(ctx, method, url, nil)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&reply)
	return reply, err
}

func (b box) begin(context.Context) (string, error) {
	if b.call.MemoryURL == "" {
		return "", nil
	}
	// The prompt has what bears on the feature, until a compaction drops it.
	request := memory.Request{Budget: memoryBudget / 2, Format: memory.Inject}
	if feature := b.call.Feature; b.call.Source == compacted {
		request.Feature, request.About, request.Budget = feature.ID, feature.Description, memoryBudget
	}
	return memory.Dial(b.call.MemoryURL).Context(request)
}

// observe leaves it to the host, which reads the agent's stream.
func (box) observe() error { return nil }

func (b box) nudge(ctx context.Context) (link.Nudge, error) {
	return ask[link.Nudge](ctx, http.MethodPost, b.url+link.HookNudgePath)
}

// excuse has none: the loop counts the blocks, and then sets a waiver.
func (box) excuse(changes) (string, error) { return "", nil }

func (b box) conclude(ctx context.Context, decided event.HookDecided, _ event.Results) error {
	return b.record(ctx, decided)
}

func (b box) record(ctx context.Context, decided event.HookDecided) error {
	body, _ := json.Marshal(decided)
	response, err := send(ctx, http.MethodPost, b.url+link.HookDecisionPath, body)
	if err != nil {
		return err
	}
	return response.Body.Close()
}
