package link

// Offer hands in what the initializer has written. The answer is why that will
// not do, or empty.
var Offer = Call[Draft, string]{"offer"}

// Where the initializer writes.
const (
	DraftPlan = ".ralph/prd.json"
	DraftInit = ".ralph/init.sh"
)

// A Brief is what the initializer works from.
type Brief struct {
	Requirements string
	// Blank means that the project has no code yet, and is to get a skeleton.
	Blank bool
}

// A Draft is the content of those files. One that is missing is nil.
type Draft struct{ Plan, Init []byte }
