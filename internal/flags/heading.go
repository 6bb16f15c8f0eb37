package flags

import "github.com/spf13/pflag"

// Heading returns the heading that [AddGroup] gave a flag, or nothing for a flag that is its verb's own.
func Heading(flag *pflag.Flag) string {
	if heading := flag.Annotations[groupAnnotation]; len(heading) > 0 {
		return heading[0]
	}
	return ""
}
