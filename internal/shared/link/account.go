package link

// The account of a box's user, which the host sets up and the loop puts in the environment.
const (
	// UserName is its name, unless the image has one for its uid.
	UserName = "ralph"
	// Home is below a folder that every image leaves open to all, and out of the way of
	// `rm -rf /tmp/*`.
	Home = "/var/tmp/home"
)
