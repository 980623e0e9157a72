//! Cron schedules and time zones, as robfig/cron 3.0.1 reads them.
