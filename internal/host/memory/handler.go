package memory

import (
	"encoding/json"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

const (
	// MaxRequest is the most that a box may send at once, in bytes.
	MaxRequest = 1 << 20
	// maxAdditions is the most records that a box may add for one feature. Tool calls do not count, since they push
	// out only other tool calls.
	maxAdditions = 200
)

// Handler serves a box, which may add and read. What it adds is masked, and
// stamped with the time, the current feature and Agent as its source.
func Handler(db *DB, mask func([]byte) []byte, feature func() string) http.Handler {
	h := &handler{ServeMux: http.NewServeMux(), mask: mask, feature: feature, added: map[string]int{}}
	route(h, "observe", func(o Observation) (int64, error) {
		isToolCall := cleanLine(o.Tool, maxName) != ""
		if err := h.admit(&o.Time, &o.Feature, &o.Source, !isToolCall); err != nil {
			return 0, err
		}
		return db.Observe(o)
	})
	route(h, "checkpoint", func(c Checkpoint) (none, error) {
		if err := h.admit(&c.Time, &c.Feature, &c.Source, true); err != nil {
			return none{}, err
		}
		return none{}, db.AddCheckpoint(c)
	})
	route(h, "iteration", func(i Iteration) (none, error) {
		if err := h.admit(&i.Time, &i.Feature, &i.Source, true); err != nil {
			return none{}, err
		}
		return none{}, db.AddIteration(i)
	})
	route(h, "search", db.Search)
	route(h, "get", func(ids []int64) ([]Observation, error) { return db.Get(ids...) })
	route(h, "timeline", db.Timeline)
	route(h, "context", func(r Request) (string, error) {
		context, err := db.Context(r)
		// A context in JSON is masked here, before the reply escapes it a second time.
		return string(mask([]byte(context))), err
	})
	route(h, "export", func(none) (Archive, error) { return db.Export() })
	return h
}

// none is the request or the reply of a route that has none.
type none struct{}

type handler struct {
	*http.ServeMux
	mask    func([]byte) []byte
	feature func() string

	// mu lets one request through at a time, which bounds what a box can make the host hold.
	mu    sync.Mutex
	added map[string]int // by feature
}

// admit overwrites the fields of a record that a box may not choose. If the record counts towards maxAdditions, admit
// refuses it beyond that.
func (h *handler) admit(when *time.Time, feature *string, source *Source, counts bool) error {
	*when = time.Now()
	*feature = h.feature()
	*source = Agent
	if !counts {
		return nil
	}
	if h.added[*feature] >= maxAdditions {
		const cause = "the memory has taken %d additions for this feature, and takes no more in this run"
		return problem.Usage(cause, maxAdditions).
			WithFix("go on with the work, and put what matters in your last message")
	}
	h.added[*feature]++
	return nil
}

// route serves do at POST /name, with JSON both ways. It masks secrets in the request, and in the reply too, since the
// user may have noted one on the host.
func route[In, Out any](h *handler, name string, do func(In) (Out, error)) {
	serve := func(body io.Reader) (out Out, err error) {
		var sent In
		if err := json.NewDecoder(body).Decode(&sent); err != nil {
			return out, problem.Usage("the memory cannot read the request: %v", err).
				WithFix("use `ralph-box memory`, with less than 1 MB of text")
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		// The request is encoded anew, since the mask knows only one way to escape a value.
		var masked In
		if err := json.Unmarshal(h.mask([]byte(encode(sent))), &masked); err != nil {
			return out, err
		}
		return do(masked)
	}
	h.HandleFunc("POST /"+name, func(w http.ResponseWriter, r *http.Request) {
		out, err := serve(http.MaxBytesReader(w, r.Body, MaxRequest))
		w.Header().Set("Content-Type", "application/json")
		reply := encode(out)
		if err != nil {
			w.WriteHeader(http.StatusUnprocessableEntity)
			reply = encode(problem.From(err))
		}
		_, _ = w.Write(h.mask([]byte(reply)))
	})
}
