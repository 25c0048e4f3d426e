// Package criterion reads what a feature or a spec promises, one claim at a time.
package criterion

// A Criterion is one such claim.
type Criterion struct {
	Spec string `json:"spec"` // a feature's id, or a name made from a file's
	// Key stays the same for as long as the criterion does, wherever it moves in its spec.
	Key  string `json:"key"`
	Text string `json:"text"` // its words, or a structured check in words
}
