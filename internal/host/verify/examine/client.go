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

// UseTool calls one of the observer's tools, for `ralph-box observe`. It returns the evidence that was
// recorded.
func UseTool(ctx context.Context, toolsURL, name string, args []string) (string, error) {
	body, _ := json.Marshal(args) // texts always encode
	address := strings.TrimSuffix(toolsURL, "/") + "/" + url.PathEscape(name)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return "", problem.Failure("%s is not an address", EnvURL)
	}
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}} // without the box's proxy
	reply, err := client.Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok { // the URL is left out, since its path may be a secret
		return "", problem.Failure("the observer's tools do not answer: %v", withURL.Err)
	}
	defer reply.Body.Close()
	shown, err := io.ReadAll(io.LimitReader(reply.Body, 1<<20))
	if err == nil && reply.StatusCode != http.StatusOK {
		return "", problem.Usage("%s", text.Line(string(shown), 500)).
			WithFix("keep to the tools and commands that your prompt lists")
	}
	return string(shown), err
}
