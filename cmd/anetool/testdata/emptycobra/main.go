// Emptycobra is the least that a cobra program can do: the yardstick for start-up time.
package main

import (
	"os"

	"github.com/spf13/cobra"
)

func main() {
	root := &cobra.Command{Use: "emptycobra"}
	root.AddCommand(&cobra.Command{Use: "version", Run: func(cmd *cobra.Command, _ []string) { cmd.Println("0") }})
	if root.Execute() != nil {
		os.Exit(1)
	}
}
