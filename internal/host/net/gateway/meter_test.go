package gateway

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/internal/shared/model"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func events(data ...string) string {
	return "event: any\ndata: " + strings.Join(data, "\n\n: a comment {\nevent: any\ndata: ") + "\n\n"
}

const (
	// decoy is generated text that looks like the end of an event and like usage.
	decoy = `"é \\\" }]\n\ndata: {\"usage\":{\"output_tokens\":999},\"type\":\"message_stop\"} \\"`

	messageStart = `{"type":"message_start","message":{"model":"named","content":[],"usage":{"input_tokens":10,` +
		`"cache_read_input_tokens":30,"cache_creation_input_tokens":40,"output_tokens":1}}}`
	messageText = `{"type":"content_block_delta","delta":{"type":"text_delta","text":"twelve bytes"}}`

	responseText = `{"type":"response.output_text.delta","delta":"twelve bytes"}`
	response     = `{"model":"named","error":null,"output":[{"usage":{"output_tokens":999},"text":` + decoy + `}],` +
		`"metadata":{"usage":"none"},` +
		`"usage":{"input_tokens":80,"input_tokens_details":{"cached_tokens":30,"cache_write_tokens":40},` +
		`"output_tokens":20,"output_tokens_details":{"reasoning_tokens":5}}}`

	chatText  = `{"model":"named","choices":[{"delta":{"content":"twelve bytes"},"finish_reason":null}],"usage":null}`
	chatUsage = `"usage":{"prompt_tokens":40,"prompt_tokens_details":{"cached_tokens":30},` +
		`"completion_tokens":20,"completion_tokens_details":{"reasoning_tokens":5}}`

	geminiText = `{"candidates":[{"content":{"parts":[{"text":"twelve bytes"}]}}],` +
		`"usageMetadata":{"promptTokenCount":40},"modelVersion":"named"}`
	geminiEnd = `{"candidates":[{"content":{"parts":[{"functionCall":{"args":{"error":` + decoy + `}}}]},` +
		`"finishReason":"STOP"}],"modelVersion":"named",` + "\n" +
		`"usageMetadata":{"promptTokenCount":40,"cachedContentTokenCount":30,"candidatesTokenCount":15,` +
		`"thoughtsTokenCount":5}}`
)

var (
	allFour      = model.Usage{Input: 10, Output: 20, CacheRead: 30, CacheWrite: 40}
	noCacheWrite = model.Usage{Input: 10, Output: 20, CacheRead: 30}
)

var samples = map[string]struct {
	route, body string
	usage       model.Usage
	hasEndEvent bool // the last event says that it is the last
}{
	"messages": {
		route: messages,
		body: events(
			messageStart,
			`{"type":"content_block_delta","delta":{"text":`+decoy+`}}`,
			`{"type":"message_delta","usage":{"output_tokens":7}}`,
			`{"type":"message_delta","usage":{"input_tokens":10,"output_tokens":20}}`,
			`{"type":"message_stop"}`),
		usage:       allFour,
		hasEndEvent: true,
	},
	"message": {
		route: messages,
		body: `{"type":"message","model":"named","content":[{"text":` + decoy + `}],"usage":{"input_tokens":10,` +
			`"cache_read_input_tokens":30,"cache_creation_input_tokens":40,"output_tokens":20}}`,
		usage: allFour,
	},
	"responses": {
		route: responses,
		body: events(
			`{"type":"response.created","response":{"error":null,"usage":null}}`,
			responseText,
			`{"type":"response.completed","response":`+response+`}`),
		usage:       allFour,
		hasEndEvent: true,
	},
	"after a broken event": {
		route:       responses,
		body:        events(`{"a":"b`, `{"a":[`, `{"type":"response.incomplete","response":`+response+`}`),
		usage:       allFour,
		hasEndEvent: true,
	},
	"response": {route: responses, body: response, usage: allFour},
	"chat": {
		route: chat,
		body: events(chatText, `{"choices":[{"finish_reason":"stop"}]}`, `{"choices":[],`+chatUsage+`}`,
			"[DONE]"),
		usage:       noCacheWrite,
		hasEndEvent: true,
	},
	"completion": {
		route: chat,
		body:  `{"model":"named","choices":[{"message":{"content":` + decoy + `}}],` + chatUsage + "}\n",
		usage: noCacheWrite,
	},
	"gemini": {
		route: generate,
		body:  strings.ReplaceAll(events(geminiText, strings.ReplaceAll(geminiEnd, "\n", "\ndata: ")), "\n", "\r\n"),
		usage: noCacheWrite,
	},
	"gemini array":  {route: generate, body: "[" + geminiText + "\n,\r\n" + geminiEnd + "\n]", usage: noCacheWrite},
	"gemini object": {route: generate, body: geminiEnd, usage: noCacheWrite},
	"negative": {
		route: responses,
		body: `{"model":"named","usage":{"input_tokens":-5,"output_tokens":1e30,` +
			`"input_tokens_details":{"cached_tokens":-9}}}`,
		usage: model.Usage{Output: maxTokens},
	},
	"no usage": {
		route:       chat,
		body:        events(chatText, chatText, "[DONE]"),
		usage:       model.Usage{Input: 5, Output: 6},
		hasEndEvent: true,
	},
}

func TestUsageIsReportedBeforeTheLastByte(t *testing.T) {
	for name, sample := range samples {
		t.Run(name, func(t *testing.T) {
			f := start(t, kindFor[sample.route], func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				fmt.Fprint(w, sample.body)
				w.(http.Flusher).Flush()
				if sample.hasEndEvent {
					<-r.Context().Done()
				}
			})
			got := f.send(sample.route, question)
			body := make([]byte, len(sample.body))
			_, err := io.ReadFull(got, body)
			Must(t, err)
			Equal(t, "body", string(body), sample.body)
			equalReply(t, "reply", f.reported(), Reply{
				Asked:  "asked",
				Model:  "named",
				Status: 200,
				Usage:  sample.usage,
			})
			got.Close()
			f.front.Close()
			Equal(t, "further replies", len(f.replies), 0)
		})
	}
}

func TestAnyChunkingGivesTheSameUsage(t *testing.T) {
	for name, sample := range samples {
		for seed := range uint64(60) {
			random := rand.New(rand.NewPCG(seed, 0))
			var chunks []io.Reader
			for rest := sample.body; rest != ""; {
				n := 1 + random.IntN(min(len(rest), 1+int(seed*seed)))
				chunks = append(chunks, strings.NewReader(rest[:n]))
				rest = rest[n:]
			}
			var got []Reply
			x := exchange{
				servedAccount: &servedAccount{Account: &Account{}},
				paid:          true,
				clientCtx:     t.Context(),
				stallTimer:    time.NewTimer(time.Hour),
				requestBody:   make([]byte, len(question)),
				replied:       func(r Reply) { got = append(got, r) },
			}
			reply := &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(io.MultiReader(chunks...))}
			Must(t, x.inspectResponse(reply))
			body, err := io.ReadAll(reply.Body)
			Must(t, err)
			what := fmt.Sprintf("%s with seed %d", name, seed)
			Equal(t, what, string(body), sample.body)
			Equal(t, what, len(got), 1)
			equalReply(t, what, got[0], Reply{Model: "named", Status: 200, Usage: sample.usage})
		}
	}
}

func TestHugeEventIsCountedAndNotHeld(t *testing.T) {
	long := strings.Repeat(`a\"\\`, 1<<20)
	var m meter
	m.write([]byte(events(`{"type":"response.completed","response":{"instructions":"` + long + `","tools":[` +
		strings.Repeat(`{"name":"x"},`, 1<<18) + `{}],` + response[1:] + `}`)))
	Equal(t, "usage", m.usage(0), allFour)
	Equal(t, "held little", cap(m.outliner.outline) < 4*maxProse, true)
}

func TestReplyThatIsCutOffIsCounted(t *testing.T) {
	for name, c := range map[string]struct {
		route, body string
		usage       model.Usage
	}{
		"messages": {messages, events(messageStart, messageText, messageText), model.Usage{
			Input:      10,
			Output:     6,
			CacheRead:  30,
			CacheWrite: 40,
		}},
		"responses": {responses, events(responseText, `{"type":"response.output_text.done","text":"twelve bytes"}`),
			model.Usage{Input: 5, Output: 3}},
		"chat":   {chat, events(chatText), model.Usage{Input: 5, Output: 3}},
		"gemini": {generate, events(geminiText), model.Usage{Input: 40, Output: 3}},
		"object": {messages, `{"content":[{"text":"twelve bytes`, model.Usage{Input: 5, Output: 3}},
	} {
		for _, how := range []string{"endpoint ends", "endpoint breaks", "client hangs up"} {
			t.Run(name+" "+how, func(t *testing.T) {
				f := start(t, kindFor[c.route], func(w http.ResponseWriter, r *http.Request) {
					_, _ = io.Copy(io.Discard, r.Body)
					fmt.Fprint(w, c.body)
					w.(http.Flusher).Flush()
					switch how {
					case "endpoint breaks":
						panic(http.ErrAbortHandler)
					case "client hangs up":
						<-r.Context().Done()
					}
				})
				got := f.send(c.route, question)
				_, err := io.ReadFull(got, make([]byte, len(c.body)))
				Must(t, err)
				want := model.Outage
				if how == "client hangs up" {
					want = ""
					got.Close()
				}
				reply := <-f.replies
				Equal(t, "usage", reply.Usage, c.usage)
				Equal(t, "trouble", kindOf(reply), want)
			})
		}
	}
}

func equalReply(t *testing.T, what string, got, want Reply) {
	t.Helper()
	want.Account = got.Account // a fixture has only one
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func kindOf(reply Reply) model.TroubleKind {
	if reply.Trouble == nil {
		return ""
	}
	return reply.Trouble.Kind
}

func TestHangingUpBeforeTheAnswerCostsTheInput(t *testing.T) {
	ctx, hangUp := context.WithCancel(t.Context())
	f := start(t, credential.OpenAIKey, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		hangUp()
		<-r.Context().Done()
	})
	address := f.url + "/v1/responses?key=" + f.placeholder
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(question))
	Must(t, err)
	if got, err := http.DefaultTransport.RoundTrip(request); err == nil {
		got.Body.Close()
	}
	equalReply(t, "reply", <-f.replies, Reply{
		Asked: "asked",
		Model: "asked",
		Usage: model.Usage{Input: 5},
	})
}

func TestEndpointThatGoesSilentIsAnOutage(t *testing.T) {
	for _, opening := range []string{"", events(messageText)} {
		f := start(t, credential.APIKey, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			if opening != "" {
				fmt.Fprint(w, opening)
				w.(http.Flusher).Flush()
			}
			<-r.Context().Done()
		})
		f.stallTimeout = 50 * time.Millisecond
		address := f.url + "/v1/messages?key=" + f.placeholder
		if got, err := http.Post(address, "application/json", strings.NewReader(question)); err == nil {
			_, _ = io.Copy(io.Discard, got.Body)
			got.Body.Close()
		}
		trouble := (<-f.replies).Trouble
		Equal(t, "kind", trouble.Kind, model.Outage)
		Contains(t, trouble.Message, "gone silent")
	}
}

// BenchmarkDelay sends 400 kB and gets 1,000 events, with and without the gateway.
func BenchmarkDelay(b *testing.B) {
	request := `{"model":"asked","system":"` + strings.Repeat("word ", 80_000) + `"}`
	reply := strings.Repeat(events(messageText), 1000) + samples["messages"].body
	f := start(b, credential.APIKey, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, reply)
	})
	f.Replied = nil
	for name, address := range map[string]string{"direct": f.upstream.URL, "gateway": f.url} {
		b.Run(name, func(b *testing.B) {
			f := fixture{TB: b, url: address, placeholder: f.placeholder}
			for b.Loop() {
				Equal(b, "length", len(f.send(messages, request).all()), len(reply))
			}
		})
	}
}
