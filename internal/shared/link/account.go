package link

// The account of a box's user, which the host sets up and the loop puts in the environment.
const (
	// UserName is the user's name, unless the image already has a name for the uid.
	UserName = "ralph"
	// Home is the user's home folder. Every image lets anyone write /var/tmp, and `rm -rf /tmp/*` does not reach it.
	Home = "/var/tmp/home"
)
