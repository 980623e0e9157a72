mod examples;
mod chart;
