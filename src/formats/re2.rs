//! Users' regular expressions, as Go reads them.
