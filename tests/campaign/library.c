// A library of the user's, to be replaced during a campaign.
__attribute__((visibility("default"))) int library_version = 1;
