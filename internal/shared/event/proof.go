package event

// A Grade says how far tests show that a feature was built.
type Grade string

// The grades.
const (
	Proven   Grade = "proven"   // a test passes with the change, fails without it, and notices when it is broken
	Checked  Grade = "checked"  // the work needed no such test
	Unproven Grade = "unproven" // a person has to look at it
)

// Proof is a feature's grade, and what that rests on.
type Proof struct {
	Grade Grade    `json:"proof"`
	Tests []string `json:"proof_tests,omitempty"` // the first few tests that fail without the change
	// Note says why the work is unproven, or why it needed no proof.
	Note string `json:"proof_note,omitempty"`
}
