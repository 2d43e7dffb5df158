// Anetool inspects and drives the Apple Neural Engine. Run "anetool help" for its commands.
package main

import (
	"os"

	"github.com/anetool/anetool/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
