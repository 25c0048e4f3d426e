package hooks

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/ralph-box/ralph-box/internal/shared/claudehook"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
)

// directClient has a transport of its own, and so uses no proxy.
var directClient = http.Client{Transport: &http.Transport{}, Timeout: 10 * time.Second}

// A MemoryQuery says what an agent in a box should be reminded of.
type MemoryQuery struct {
	Feature string // its id, if the memory should bear on one
	About   string // the feature's description
	Budget  int    // in tokens
}

// A boxTracker is the client of the loop's Server. It takes all settings from there and none from
// this process's environment, since a project's .claude/settings.json can set that.
type boxTracker struct {
	input    claudehook.Input
	options  Options
	settings link.HookSettings
}

func openBoxTracker(ctx context.Context, input claudehook.Input, options Options) (claudehook.Tracker, error) {
	settings, err := ask[link.HookSettings](ctx, http.MethodGet, options.BoxURL+link.HookSettingsPath)
	if err != nil {
		return nil, err
	}
	return boxTracker{input: input, options: options, settings: settings}, nil
}

func (b boxTracker) Settings() link.HookSettings { return b.settings }

func (b boxTracker) BeginSession(context.Context) (string, error) {
	if b.settings.MemoryURL == "" {
		return "", nil
	}
	// The prompt has the memory that bears on the feature, until a compaction drops it.
	query := MemoryQuery{Budget: claudehook.MemoryBudget / 2}
	if b.input.IsAfterCompaction() {
		feature := b.settings.Feature
		query = MemoryQuery{Feature: feature.ID, About: feature.Description, Budget: claudehook.MemoryBudget}
	}
	return b.options.Recall(b.settings.MemoryURL, query)
}

// ObserveTool does nothing, since the host sees each tool call in the agent's output.
func (boxTracker) ObserveTool() error { return nil }

func (b boxTracker) ContextAdvice(ctx context.Context) (link.ContextAdvice, error) {
	return ask[link.ContextAdvice](ctx, http.MethodPost, b.options.BoxURL+link.HookAdvicePath)
}

// ReasonToSkipGates gives none. The Server counts the blocks, and then puts a reason in the settings.
func (boxTracker) ReasonToSkipGates(claudehook.Changes) (string, error) { return "", nil }

func (b boxTracker) RecordStop(ctx context.Context, decided event.HookDecided, _ event.Results) error {
	return b.Record(ctx, decided)
}

func (b boxTracker) Record(ctx context.Context, decided event.HookDecided) error {
	body, _ := json.Marshal(decided)
	response, err := send(ctx, http.MethodPost, b.options.BoxURL+link.HookDecisionPath, body)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func send(ctx context.Context, method, url string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := directClient.Do(request)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		response.Body.Close()
		return nil, fmt.Errorf("the loop answered %s", response.Status)
	}
	return response, err
}

func ask[Reply link.HookSettings | link.ContextAdvice](
	ctx context.Context, method, url string,
) (reply Reply, err error) {
	response, err := send(ctx, method, url, nil)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&reply)
	return reply, err
}
