package memory

import (
	"encoding/json"
	"net/http"
	"sync"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/problem"
)

const (
	// MaxRequest is the most that a box may send at once, in bytes.
	MaxRequest = 1 << 20
	// maxAdditions is for each feature. Tool calls do not count: they only push out their like.
	maxAdditions = 200
)

// Handler serves a box, which may add and read. What it adds is masked, and
// stamped with the time, the current feature and Agent as its source.
func Handler(db *DB, mask func([]byte) []byte, feature func() string) http.Handler {
	h := &handler{ServeMux: http.NewServeMux(), mask: mask, feature: feature, added: map[string]int{}}
	route(h, "observe", func(o Observation) (int64, error) {
		if err := h.admit(&o.Time, &o.Feature, &o.Source, line(o.Tool, maxName) == ""); err != nil {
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
		return string(mask([]byte(context))), err // before the reply escapes its JSON a second time
	})
	route(h, "export", func(none) (Archive, error) { return db.Export() })
	return h
}

type none struct{}

type handler struct {
	*http.ServeMux
	mask    func([]byte) []byte
	feature func() string

	mu    sync.Mutex // one request at a time, which bounds what a box can make the host hold
	added map[string]int
}

func (h *handler) admit(when *time.Time, feature *string, source *Source, counts bool) error {
	*when, *feature, *source = time.Now(), h.feature(), Agent
	if !counts {
		return nil
	}
	if h.added[*feature] >= maxAdditions {
		return problem.Usage("the memory has taken %d additions for this feature, and takes no more in this run", maxAdditions).
			WithFix("go on with the work, and put what matters in your last message")
	}
	h.added[*feature]++
	return nil
}

// route masks replies too, since the user may have noted a secret on the host.
func route[In, Out any](h *handler, name string, do func(In) (Out, error)) {
	serve := func(sent In) (out Out, err error) {
		h.mu.Lock()
		defer h.mu.Unlock()
		var in In // encoded anew, as the mask knows only one way to escape a value
		if err := json.Unmarshal(h.mask([]byte(encode(sent))), &in); err != nil {
			return out, err
		}
		return do(in)
	}
	h.HandleFunc("POST /"+name, func(w http.ResponseWriter, r *http.Request) {
		var in In
		var out Out
		err := json.NewDecoder(http.MaxBytesReader(w, r.Body, MaxRequest)).Decode(&in)
		if err != nil {
			err = problem.Usage("the memory cannot read the request: %v", err).WithFix("use `ralph-box memory`, with less than 1 MB of text")
		} else {
			out, err = serve(in)
		}
		w.Header().Set("Content-Type", "application/json")
		reply := encode(out)
		if err != nil {
			w.WriteHeader(http.StatusUnprocessableEntity)
			reply = encode(problem.From(err))
		}
		_, _ = w.Write(h.mask([]byte(reply)))
	})
}
