console.log(require('./shop').priceList());
