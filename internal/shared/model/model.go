// Package model has the words that both sides of the link use for the models'
// services: who sells them, what a request used, and how one can fail.
package model

import "time"

// Usage counts the tokens of a request. No token is in two fields.
type Usage struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"` // reasoning included
	CacheRead  int64 `json:"cache_read_tokens"`
	CacheWrite int64 `json:"cache_write_tokens"`
}

// Total is what --max-tokens counts.
func (u Usage) Total() int64 { return u.Input + u.Output + u.CacheRead + u.CacheWrite }

// Prompt is the size of what the model read, cached or not.
func (u Usage) Prompt() int64 { return u.Input + u.CacheRead + u.CacheWrite }

// A TroubleKind says what can be done about a failed request.
type TroubleKind string

// The kinds of trouble.
const (
	Limited  TroubleKind = "limit"     // a usage or rate limit, which time lifts
	Outage   TroubleKind = "outage"    // the service fails or does not answer
	Refused  TroubleKind = "refused"   // the key is not accepted
	NoCredit TroubleKind = "no_credit" // the account has nothing left to spend
	NoQuota  TroubleKind = "no_quota"  // the account's quota for the model is zero
)

// IsTemporary reports whether the trouble ends by itself, so that waiting helps.
func (k TroubleKind) IsTemporary() bool { return k == Limited || k == Outage }

// Trouble is a failure of the service, and so no fault of the agent's work.
type Trouble struct {
	Kind    TroubleKind
	Message string    // the service's own words, on one line
	Reset   time.Time // when it says that the trouble ends; zero if it does not
}
