package link

// Tidy has JobCheck run the fixers, and then only the format and lint gates.
// Its value says which files gate.FilesMark stands for.
type Tidy string

// The ways to tidy.
const (
	TidyChanged Tidy = "changed"
	TidyAll     Tidy = "all"
)

// Seen is what JobCheck found in the working tree.
type Seen struct {
	Tree      string   // that the gates were given
	Rewritten []string // those of its files that changed while a gate ran
}
