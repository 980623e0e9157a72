mod chart;
mod examples;
