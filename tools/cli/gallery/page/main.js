showOverview();
showThresholds();
showFigures();
prepareViewer();
showGallery();
