package cmdutil

import "github.com/spf13/cobra"

// Positive returns a usage error if one of the named int flags was given a
// value under 1. It is for flags whose zero value stands for a default.
func Positive(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if value, err := cmd.Flags().GetInt(name); err == nil && value < 1 && cmd.Flags().Changed(name) {
			return Usagef("--%s must be at least 1, not %d", name, value)
		}
	}
	return nil
}
