package gateway

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/smithy-go/eventstream"

	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/internal/shared/model"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const (
	bedrockStreamRoute = "POST /model/m/invoke-with-response-stream"
	vertexModelsPath   = "/v1/projects/p/locations/us-east5/publishers/anthropic/models/"
)

func on(cloud model.Vendor) func(*Account) {
	return func(a *Account) {
		a.Vendor = cloud
		a.Endpoint.Path = cloud.Info().URLPath
	}
}

func frame(t *testing.T, header, value, payload string) string {
	t.Helper()
	message := eventstream.Message{Payload: []byte(payload)}
	message.Headers.Set(header, eventstream.StringValue(value))
	var encoded bytes.Buffer
	Must(t, eventstream.NewEncoder().Encode(&encoded, message))
	return encoded.String()
}

func chunk(t *testing.T, event string) string {
	t.Helper()
	return frame(t, ":event-type", "chunk", `{"bytes":"`+base64.StdEncoding.EncodeToString([]byte(event))+`"}`)
}

func TestBedrocksStreamPassesWholeAndIsCounted(t *testing.T) {
	begin := chunk(t, `{"type":"message_start","message":{"model":"real","usage":{"input_tokens":7}}}`)
	end := chunk(t, `{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":3}}`) +
		chunk(t, `{"type":"message_stop"}`)
	throttled := frame(t, ":exception-type", "throttlingException", `{"message":"Too many tokens"}`)
	for stream, want := range map[string]string{
		begin + end:                      "real 7 3 ",
		begin + throttled:                "real 7 0 limit",
		begin + end[:9]:                  "real 7 0 outage",
		begin + "\x00\x00\x00\x00" + end: "real 7 0 outage",
	} {
		f := start(t, credential.AuthToken, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", bedrockStreamType)
			for _, b := range []byte(stream) {
				_, _ = w.Write([]byte{b})
				w.(http.Flusher).Flush()
			}
		}, on(model.Bedrock))
		Equal(t, "the stream", f.send(bedrockStreamRoute, "{}").all(), stream)
		r := f.reported()
		got := fmt.Sprint(r.Model, " ", r.Usage.Input, r.Usage.Output, " ", kindOf(r))
		Equal(t, fmt.Sprint("the reply to ", len(stream), " bytes"), got, want)
	}
}

func TestCloudsTakeTheModelFromThePath(t *testing.T) {
	const arn = "arn:aws:bedrock:us-east-2:123:application-inference-profile"
	global := strings.Replace(vertexModelsPath, "us-east5", "global", 1)
	for _, c := range []struct {
		cloud      model.Vendor
		path, want string
	}{
		{model.Bedrock, "/model/us.anthropic.claude-x-v1:0/invoke", "us.anthropic.claude-x-v1:0 false"},
		{model.Bedrock, "/model/" + arn + "%2Fabc/invoke-with-response-stream", arn + "/abc false"},
		{model.Vertex, vertexModelsPath + "claude-x@20260101:streamRawPredict", "claude-x@20260101 true"},
		{model.Vertex, global + "claude-x:rawPredict", "claude-x false"},
	} {
		f := start(t, credential.AuthToken, func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, r.RequestURI)
		}, on(c.cloud))
		Equal(t, "the path", f.send("POST "+c.path, question).all(), c.path)
		r := f.reported()
		Equal(t, "the model, and if it is regional", fmt.Sprint(r.Asked, " ", r.Extras.IsRegional), c.want)
	}
}

func TestCloudsGetOnlyModelCalls(t *testing.T) {
	for _, cloud := range []model.Vendor{model.Bedrock, model.Vertex} {
		f := start(t, credential.AuthToken, forbid(t), on(cloud))
		for _, route := range []string{
			messages, "GET /inference-profiles", "POST /async-invoke", "POST /model/m/converse",
			"POST /model/../invoke", "POST /model/m%2F..%2F..%2Fasync-invoke/invoke",
			"POST /guardrail/g/version/1/apply",
			"POST /v1/projects/p/locations/l/batchPredictionJobs", "POST " + vertexModelsPath + "m:predict",
			"POST " + strings.Replace(vertexModelsPath, "anthropic", "google", 1) + "m:rawPredict",
		} {
			Equal(t, route, f.send(route, question).status, http.StatusForbidden)
		}
	}
}
