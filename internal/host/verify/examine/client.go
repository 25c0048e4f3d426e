package examine

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

// EnvURL names the variable that tells an observer where its tools are.
const EnvURL = "RALPH_OBSERVE_URL"

// UseTool is the observer's end of a tool. It returns what was recorded.
func UseTool(ctx context.Context, toolsURL, name string, args []string) (string, error) {
	body, _ := json.Marshal(args) // texts always encode
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSuffix(toolsURL, "/")+"/"+url.PathEscape(name), bytes.NewReader(body))
	if err != nil {
		return "", problem.Failure("%s is not an address", EnvURL)
	}
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}} // without the box's proxy
	reply, err := client.Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok { // whose path may be a secret
		return "", problem.Failure("the observer's tools do not answer: %v", withURL.Err)
	}
	defer reply.Body.Close()
	shown, err := io.ReadAll(io.LimitReader(reply.Body, 1<<20))
	if err == nil && reply.StatusCode != http.StatusOK {
		return "", problem.Usage("%s", text.Line(string(shown), 500)).WithFix("keep to the tools and commands that your prompt lists")
	}
	return string(shown), err
}
