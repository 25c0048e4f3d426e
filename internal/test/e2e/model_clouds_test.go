package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"

	"github.com/aws/smithy-go/eventstream"
	"github.com/tidwall/gjson"
)

// isProbe reports whether Claude Code only asks a cloud if it has a model, which it does as it starts.
func isProbe(r *http.Request, request gjson.Result) bool {
	isForCloud := strings.HasSuffix(r.URL.Path, "/invoke") || strings.HasSuffix(r.URL.Path, ":rawPredict")
	return isForCloud && request.Get("max_tokens").Int() == 1
}

// readCloudRequest is api.read for a cloud, which takes the model in the path and the API's version in the body.
func readCloudRequest(request gjson.Result, version string) (conversation string, turns int, ok bool) {
	replies := request.Get(`messages.#(role=="assistant")#`).Array()
	ok = request.Get("anthropic_version").Str == version && !request.Get("model").Exists()
	return request.Get("messages").Raw, len(replies), ok
}

// vertexAPI is the Messages API at Google Vertex.
type vertexAPI struct{ anthropicAPI }

func (vertexAPI) read(r *http.Request, request gjson.Result) (conversation string, turns int, ok bool) {
	conversation, turns, ok = readCloudRequest(request, "vertex-2023-10-16")
	return conversation, turns, ok && strings.HasSuffix(r.URL.Path, ":streamRawPredict")
}

// bedrockAPI is the Messages API at Amazon Bedrock.
type bedrockAPI struct{ anthropicAPI }

func (bedrockAPI) read(r *http.Request, request gjson.Result) (conversation string, turns int, ok bool) {
	conversation, turns, ok = readCloudRequest(request, "bedrock-2023-05-31")
	return conversation, turns, ok && strings.HasSuffix(r.URL.Path, "/invoke-with-response-stream")
}

func (b bedrockAPI) stream(w http.ResponseWriter, t turn, model, id string) {
	events := httptest.NewRecorder()
	b.anthropicAPI.stream(events, t, model, id)
	w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
	for line := range strings.Lines(events.Body.String()) {
		if event, found := strings.CutPrefix(line, "data: "); found {
			payload := `{"bytes": "` + base64.StdEncoding.EncodeToString([]byte(event)) + `"}`
			frame := eventstream.Message{Payload: []byte(payload)}
			frame.Headers.Set(":message-type", eventstream.StringValue("event"))
			frame.Headers.Set(":event-type", eventstream.StringValue("chunk"))
			_ = eventstream.NewEncoder().Encode(w, frame)
		}
	}
}

var awsAuthorization = regexp.MustCompile(
	`^AWS4-HMAC-SHA256 Credential=\w+/(\d{8}/eu-west-1/bedrock/aws4_request), SignedHeaders=(\S+), Signature=(\w+)$`)

// hasAWSSignature works a request's signature out as AWS's documentation describes it, and so without AWS's library.
func hasAWSSignature(r *http.Request, body []byte, secretKey string) bool {
	match := awsAuthorization.FindStringSubmatch(r.Header.Get("Authorization"))
	if match == nil {
		return false
	}
	scope, signedHeaders, signature := match[1], match[2], match[3]

	r.Header.Set("Host", r.Host)
	var headers strings.Builder
	for name := range strings.SplitSeq(signedHeaders, ";") {
		fmt.Fprintf(&headers, "%s:%s\n", name, strings.Join(r.Header.Values(name), ","))
	}
	path := strings.ReplaceAll(url.QueryEscape(r.URL.EscapedPath()), "%2F", "/")
	canonical := fmt.Sprintf("%s\n%s\n%s\n%s\n%s\n%x",
		r.Method, path, r.URL.Query().Encode(), &headers, signedHeaders, sha256.Sum256(body))
	toSign := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x",
		r.Header.Get("X-Amz-Date"), scope, sha256.Sum256([]byte(canonical)))

	key := []byte("AWS4" + secretKey)
	for _, part := range append(strings.Split(scope, "/"), toSign) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(part))
		key = mac.Sum(nil)
	}
	return fmt.Sprintf("%x", key) == signature
}
